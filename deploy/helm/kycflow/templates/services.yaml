{{- range $name, $own := .Values.services }}
{{- $service := mergeOverwrite (deepCopy $.Values.defaults) $own }}
{{- $this := dict "root" $ "name" $name "service" $service }}
{{- $scales := gt (int $service.maxReplicas) (int $service.replicas) }}
{{- $metricsPort := $service.settings.KYC_METRICS_PORT | default $.Values.settings.KYC_METRICS_PORT | default 9400 }}
{{- if $service.enabled }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kycflow.metadata" $this | nindent 2 }}
spec:
  {{- if not $scales }}
  replicas: {{ $service.replicas }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "kycflow.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kycflow.selector" $this | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: {{ quote $metricsPort }}
    spec:
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "kycflow.selector" $this | nindent 14 }}
      {{- include "kycflow.pod" $this | nindent 6 }}
          args: [serve, {{ $name }}]
          ports:
            - {name: metrics, containerPort: {{ $metricsPort }}}
            {{- with $service.port }}
            - {name: http, containerPort: {{ . }}}
          # Keep answering until the load balancer has stopped sending.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
            {{- end }}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kycflow.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "kycflow.selector" $this | nindent 6 }}
{{- if $scales }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "kycflow.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "kycflow.name" $this }}}
  minReplicas: {{ $service.replicas }}
  maxReplicas: {{ $service.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $service.targetCpuPercent }}}
{{- end }}
{{- if $service.port }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "kycflow.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "kycflow.selector" $this | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- with $service.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "kycflow.metadata" $this | nindent 2 }}
  annotations: {{ toJson $.Values.ingress.annotations }}
spec:
  {{- with $.Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
  tls:
    - hosts: [{{ quote . }}]
      {{- with $.Values.ingress.tlsSecret }}
      secretName: {{ . }}
      {{- end }}
  rules:
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "kycflow.name" $this }}, port: {name: http}}
          {{- $briefing := mergeOverwrite (deepCopy $.Values.defaults) ($.Values.services.briefing | default dict) }}
          {{- if and (eq $name "review") $briefing.port $briefing.enabled }}
          # The session cookie is for one host, so briefs are served on the console's.
          {{- range list "/briefs" "/v1/briefs" "/v1/reports" "/mcp" }}
          - path: {{ . }}
            pathType: Prefix
            backend:
              service: {name: {{ include "kycflow.name" (dict "root" $ "name" "briefing") }}, port: {name: http}}
          {{- end }}
          {{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
