# Stand-ins for the CRDs of Gateway API that Netloom can do without. They accept any fields.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backendtlspolicies.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: BackendTLSPolicy, plural: backendtlspolicies }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: grpcroutes.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: GRPCRoute, plural: grpcroutes }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: listenersets.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: ListenerSet, plural: listenersets }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tcproutes.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: TCPRoute, plural: tcproutes }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: tlsroutes.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: TLSRoute, plural: tlsroutes }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: udproutes.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: UDPRoute, plural: udproutes }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
