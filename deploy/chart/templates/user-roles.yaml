{{- if .Values.rbac.create }}
{{- $generated := .Files.Get "generated/rbac.yaml" | fromYaml }}
{{- range $name, $builtIn := dict "view" (list "view") "edit" (list "edit" "admin") "auditor" (list) "export-reader" (list) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "netloom.clusterMetadata" (list $ $name) | nindent 2 }}
    {{- if $.Values.rbac.aggregate }}
    {{- range $builtIn }}
    rbac.authorization.k8s.io/aggregate-to-{{ . }}: "true"
    {{- end }}
    {{- end }}
rules:
  {{- toYaml (get $generated $name).ClusterRole | nindent 2 }}
{{- end }}
{{- end }}
