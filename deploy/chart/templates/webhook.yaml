{{- $self := list $ "webhook" }}
{{- $name := printf "%s-webhook" (include "netloom.fullname" .) }}
# The operator puts its certificate here, and into the configuration below.
apiVersion: v1
kind: Secret
metadata:
  {{- include "netloom.metadata" $self | nindent 2 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "netloom.metadata" $self | nindent 2 }}
spec:
  selector:
    {{- include "netloom.selector" (list $ "operator") | nindent 4 }}
  ports:
    - { name: webhook, port: 443, targetPort: webhook }
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "netloom.clusterMetadata" $self | nindent 2 }}
webhooks:
  # No other Pod depends on the operator. A webhook's conditions cannot see the namespace, so it takes two.
  {{- range list "pods" "namespaces" }}
  - name: {{ . }}.netloom.dev
    admissionReviewVersions: [v1]
    clientConfig:
      service: { namespace: {{ $.Release.Namespace | quote }}, name: {{ $name }} }
    rules:
      - { apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods] }
    namespaceSelector:
      matchExpressions:
        - { key: netloom.dev/network, operator: {{ ternary "DoesNotExist" "Exists" (eq . "pods") }} }
    {{- if eq . "pods" }}
    matchConditions:
      - name: asks-for-a-network
        expression: "'netloom.dev/network' in object.metadata.?annotations.orValue({})"
    {{- end }}
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    sideEffects: None
  {{- end }}
{{- if .Values.rbac.create }}
{{- $rules := dict
  "Role" (dict "apiGroups" (list "") "resources" (list "secrets"))
  "ClusterRole" (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "mutatingwebhookconfigurations")) }}
{{- range $kind, $rule := $rules }}
{{- $metadata := include (ternary "netloom.metadata" "netloom.clusterMetadata" (eq $kind "Role")) $self }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- $metadata | nindent 2 }}
rules:
  - {{ merge $rule (dict "resourceNames" (list $name) "verbs" (list "get" "update")) | toJson }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- $metadata | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }} }
subjects:
  - kind: ServiceAccount
    namespace: {{ $.Release.Namespace | quote }}
    name: {{ include "netloom.serviceAccount" (list $ "operator") | quote }}
{{- end }}
{{- end }}
