# An ordinary application. Nothing in it names Netloom, or a namespace.
apiVersion: v1
kind: Pod
metadata: { name: db, labels: { app: db } }
spec:
  containers:
    - name: db
      image: node:24-slim
      command: [node, --eval]
      args:
        [
          "http.createServer((_, reply) => reply.end(`the database of ${process.env.TENANT}\\n`)).listen(8080)",
        ]
      env: [{ name: TENANT, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }]
      readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 }
---
apiVersion: v1
kind: Service
metadata: { name: db }
spec:
  selector: { app: db }
  ports: [{ port: 80, targetPort: 8080 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: db }
spec:
  podSelector: { matchLabels: { app: db } }
  ingress: [{ from: [{ podSelector: { matchLabels: { app: web } } }] }]
---
apiVersion: v1
kind: Pod
metadata: { name: web, labels: { app: web } }
spec:
  containers: [{ name: web, image: curlimages/curl, command: [sleep, infinity] }]
---
apiVersion: v1
kind: Pod
metadata: { name: batch, labels: { app: batch } }
spec:
  containers: [{ name: batch, image: curlimages/curl, command: [sleep, infinity] }]
