# Pods in the Network of ../tenant.yaml. Apply this once that Network is Ready. Each Pod takes one of its node's ENIs.
apiVersion: apps/v1
kind: Deployment
metadata: { namespace: cloud-shop, name: storefront }
spec:
  replicas: 2
  # A rollout then needs no free ENI.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app: storefront }
  template:
    metadata:
      labels: { app: storefront }
      # A namespace with the label netloom.dev/network needs no annotation.
      annotations: { netloom.dev/network: prod }
    spec:
      containers:
        - name: server
          image: node:24-slim
          command: [node, --eval]
          args:
            - |
              const server = http.createServer((request, response) => response.end(`${process.env.HOSTNAME}\n`));
              server.listen(8080);
              process.on("SIGTERM", () => server.close());
          ports:
            - { name: http, containerPort: 8080 }
          readinessProbe:
            httpGet: { port: http }
            periodSeconds: 2
---
# For an NLB, add type: LoadBalancer and loadBalancerClass: netloom.dev/lb.
# Then raise the pool's maxPerNamespace by one, and allow the clients in the policy below.
apiVersion: v1
kind: Service
metadata: { namespace: cloud-shop, name: storefront }
spec:
  selector: { app: storefront }
  ports: [{ port: 80, targetPort: http }]
---
# This becomes the security group of the Pods' ENIs.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { namespace: cloud-shop, name: storefront }
spec:
  podSelector:
    matchLabels: { app: storefront }
  ingress:
    - from: [{ podSelector: { matchLabels: { app: client } } }]
      ports: [{ port: 8080 }]
