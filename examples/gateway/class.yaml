# The chart makes this too. It needs Gateway API's CRDs.
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: netloom
spec:
  controllerName: netloom.dev/gateway
