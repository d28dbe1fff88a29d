# A Gateway on VPC Lattice, for the Network of examples/aws. Its NetworkClass needs spec.lattice.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: lattice
spec:
  controllerName: netloom.dev/lattice
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: mesh
  namespace: cloud-shop
spec:
  gatewayClassName: lattice
  infrastructure:
    parametersRef: { group: netloom.dev, kind: Network, name: prod }
  listeners:
    - { name: http, protocol: HTTP, port: 80 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: stock
  namespace: cloud-shop
spec:
  parentRefs: [{ name: mesh }]
  rules:
    - backendRefs: [{ name: stock, port: 80 }]
---
apiVersion: v1
kind: Service
metadata:
  name: stock
  namespace: cloud-shop
spec:
  selector: { app: stock }
  ports:
    - { port: 80, targetPort: 8080 }
