# Stand-ins for Gateway API's CRDs. They accept any fields.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gatewayclasses.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Cluster
  names: { kind: GatewayClass, plural: gatewayclasses }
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
  name: gateways.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: Gateway, plural: gateways }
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
  name: httproutes.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: HTTPRoute, plural: httproutes }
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
  name: referencegrants.gateway.networking.k8s.io
  annotations:
    api-approved.kubernetes.io: unapproved, for tests
    gateway.networking.k8s.io/bundle-version: v1.6.0-stand-in
spec:
  group: gateway.networking.k8s.io
  scope: Namespaced
  names: { kind: ReferenceGrant, plural: referencegrants }
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
