{{- if (.Values.gateway).enabled }}
{{- $onlyLattice := and .Values.gateway.latticeClassName (not .Values.gateway.className) }}
{{- if and .Values.agent.enabled (not $onlyLattice) (not (.Values.agent.cni).enabled) }}
{{- fail "gateway.enabled needs agent.cni.enabled, since proxies are Pods in a Network" }}
{{- end }}
{{- range $controller, $name := dict "gateway" .Values.gateway.className "lattice" .Values.gateway.latticeClassName }}
{{- if $name }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "netloom.labels" (list $ "gateway") | nindent 4 }}
spec:
  controllerName: netloom.dev/{{ $controller }}
{{- end }}
{{- end }}
{{- if .Values.monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  namespace: {{ .Release.Namespace | quote }}
  name: {{ include "netloom.fullname" . }}-proxy
  labels:
    {{- merge (dict) .Values.monitoring.labels (include "netloom.labels" (list $ "gateway") | fromYaml) | toYaml | nindent 4 }}
spec:
  namespaceSelector: { any: true }
  selector:
    matchExpressions: [{ key: netloom.dev/proxy-of, operator: Exists }]
  # Any tenant can run a Pod with that label, so it may neither flood Prometheus nor speak for the operator.
  sampleLimit: 30000
  podMetricsEndpoints:
    - port: metrics
      interval: {{ .Values.monitoring.serviceMonitor.interval }}
      {{- if eq (include "netloom.isMetricsSecure" .) "true" }}
      scheme: https
      # The operator makes this Secret. A token would be the tenant's to replay.
      tlsConfig:
        insecureSkipVerify: true
        cert: { secret: { name: netloom-metrics-client, key: tls.crt } }
        keySecret: { name: netloom-metrics-client, key: tls.key }
      {{- end }}
      relabelings:
        - { action: replace, targetLabel: job, replacement: netloom-proxy }
        - { action: replace, targetLabel: gateway, sourceLabels: [__meta_kubernetes_pod_label_netloom_dev_proxy_of] }
      metricRelabelings:
        - { action: keep, sourceLabels: [__name__], regex: netloom_proxy_.+ }
{{- end }}
{{- end }}
