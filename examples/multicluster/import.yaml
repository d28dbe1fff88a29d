# In the cluster that has the Gateway. Its proxies reach other clusters through NAT.
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceImport
metadata:
  name: storefront
  namespace: shop
spec:
  type: ClusterSetIP
  ports:
    - { port: 80 }
---
apiVersion: netloom.dev/v1alpha1
kind: NATGateway
metadata:
  name: proxies
  namespace: shop
spec:
  networkRef: { name: prod }
  ips: [{ name: a }]
  networkInterfaceSelector:
    matchLabels: { gateway.networking.k8s.io/gateway-name: front }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: canary
  namespace: shop
spec:
  parentRefs: [{ name: front }]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /canary } }]
      backendRefs:
        - { name: storefront, port: 80, weight: 50 }
        - { group: multicluster.x-k8s.io, kind: ServiceImport, name: storefront, port: 80, weight: 50 }
