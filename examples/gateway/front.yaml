# A Gateway in the Network prod, in front of the Pods of examples/pods.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: front
  namespace: shop
spec:
  gatewayClassName: netloom
  infrastructure:
    parametersRef: { group: netloom.dev, kind: Network, name: prod }
  listeners:
    - { name: http, protocol: HTTP, port: 80, hostname: shop.example }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: pages
  namespace: shop
spec:
  parentRefs: [{ name: front }]
  rules:
    - backendRefs: [{ name: storefront, port: 80 }]
---
# A policy goes before its route, so that the route is never open.
apiVersion: netloom.dev/v1alpha1
kind: AuthPolicy
metadata:
  name: api
  namespace: shop
spec:
  targetRef: { kind: HTTPRoute, name: api }
  apiKeys:
    selector:
      matchLabels: { shop.example/key: api }
---
apiVersion: netloom.dev/v1alpha1
kind: RateLimitPolicy
metadata:
  name: api
  namespace: shop
spec:
  targetRef: { kind: HTTPRoute, name: api }
  limits:
    - name: each-partner
      rates: [{ limit: 5, window: 1m }]
      counters: [{ type: Identity }]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: api
  namespace: shop
spec:
  parentRefs: [{ name: front }]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /api } }]
      backendRefs: [{ name: storefront, port: 80 }]
---
apiVersion: v1
kind: Secret
metadata:
  name: partner
  namespace: shop
  labels: { shop.example/key: api }
stringData:
  api_key: change-me
