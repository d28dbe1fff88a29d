# A Function behind the Gateway of examples/gateway.
apiVersion: netloom.dev/v1alpha1
kind: Runtime
metadata:
  name: functions
  namespace: shop
spec:
  networkRef: { name: prod }
---
apiVersion: netloom.dev/v1alpha1
kind: Function
metadata:
  name: hello
  namespace: shop
spec:
  runtimeRef: { name: functions }
  description: Greets whoever the query names.
  methods: [GET]
  source: |
    export default function (request: Request) {
      const name = new URL(request.url).searchParams.get("name") ?? "world";
      return { greeting: `Hello, ${name}` };
    }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: hello
  namespace: shop
spec:
  parentRefs: [{ name: front }]
  rules:
    - matches: [{ path: { type: PathPrefix, value: /hello } }]
      backendRefs: [{ name: functions, port: 80 }]
