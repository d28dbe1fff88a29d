{{- if or (.Values.gateway).enabled (.Values.multicluster).enabled (.Values.functions).enabled }}
# The operator puts a client certificate here. It is in the chart so that it goes with the release.
apiVersion: v1
kind: Secret
metadata:
  namespace: {{ .Release.Namespace | quote }}
  name: netloom-metrics-client
  labels:
    {{- include "netloom.labels" (list $ "operator") | nindent 4 }}
{{- end }}
