{{- $policy := .Values.migration.policy }}
{{- $this := dict "root" . "name" "migrate" "service" .Values.defaults "policy" $policy }}
{{- if $policy }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "kycflow.metadata" $this | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
data:
  policy.toml: {{ toJson $policy }}
---
{{- end }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "kycflow.metadata" $this | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
spec:
  backoffLimit: 3
  template:
    spec:
      restartPolicy: Never
      {{- include "kycflow.pod" $this | nindent 6 }}
          args: [migrate{{ if $policy }}, --policy, /secrets/policy.toml{{ end }}]
