{{/* These take a dict of `root`, `name` (the component) and `service` (its values). */}}

{{- define "kycflow.name" -}}
{{ .root.Release.Name | trunc 48 | trimSuffix "-" }}-{{ .name }}
{{- end }}

{{- define "kycflow.selector" -}}
app.kubernetes.io/name: kycflow
app.kubernetes.io/instance: {{ .root.Release.Name }}
app.kubernetes.io/component: {{ .name }}
{{- end }}

{{- define "kycflow.metadata" -}}
name: {{ include "kycflow.name" . }}
labels:
  {{- include "kycflow.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{/* A pod's spec, up to its one container. The caller adds that container's remaining keys. */}}
{{- define "kycflow.pod" -}}
{{- $values := .root.Values -}}
# A Service named kyc-intake would otherwise set KYC_INTAKE_PORT to its own address.
enableServiceLinks: false
automountServiceAccountToken: false
{{- with $values.serviceAccountName }}
serviceAccountName: {{ . }}
{{- end }}
imagePullSecrets: {{ toJson $values.image.pullSecrets }}
nodeSelector: {{ toJson .service.nodeSelector }}
tolerations: {{ toJson .service.tolerations }}
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
volumes:
  - {name: tmp, emptyDir: {}}
  - name: secrets
    projected:
      defaultMode: 0440
      sources:
        {{- range concat $values.secrets .service.secrets }}
        - secret: {name: {{ quote . }}}
        {{- end }}
        {{- if .policy }}
        - configMap: {name: {{ include "kycflow.name" . }}}
        {{- end }}
  {{- range $values.extraVolumes }}
  - {{ toJson . }}
  {{- end }}
containers:
  - name: {{ .name }}
    image: {{ required "Set image.repository." $values.image.repository }}:{{ $values.image.tag | default .root.Chart.AppVersion }}
    resources: {{ toJson .service.resources }}
    securityContext:
      allowPrivilegeEscalation: false
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: secrets, mountPath: /secrets, readOnly: true}
      {{- range $values.extraVolumeMounts }}
      - {{ toJson . }}
      {{- end }}
    env:
      {{- $own := dict "KYC_SECRETS_DIR" "/secrets" "KYC_METRICS_PORT" "9400" }}
      {{- with .service.port }}
      {{- $_ := set $own (printf "KYC_%s_PORT" (upper $.name)) . }}
      {{- end }}
      {{- range $name := list "intake" "review" }}
      {{- with dig $name "host" "" $values.services }}
      {{- $_ := set $own (printf "KYC_%s_URL" (upper $name)) (printf "https://%s" .) }}
      {{- end }}
      {{- end }}
      {{- $settings := mergeOverwrite $own $values.settings .service.settings }}
      {{- if and $settings.KYC_REVIEW_URL (not $settings.KYC_BRIEFING_URL) }}
      {{- $_ := set $settings "KYC_BRIEFING_URL" $settings.KYC_REVIEW_URL }}
      {{- end }}
      {{- range list "KYC_KAFKA_BOOTSTRAP" "KYC_OBJECT_STORE_URL" }}
      {{- $_ := required (printf "Set settings.%s." .) (get $settings .) }}
      {{- end }}
      {{- range $variable, $value := $settings }}
      - name: {{ $variable }}
        value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
      {{- end }}
{{- end }}
