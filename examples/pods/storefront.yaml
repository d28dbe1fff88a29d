# Pods in the Network prod, behind a public address. They need the CNI plugin, which the lab has.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: { app: storefront }
  template:
    metadata:
      labels: { app: storefront }
      annotations:
        netloom.dev/network: prod
    spec:
      readinessGates:
        - conditionType: netloom.dev/ready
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
          lifecycle:
            # New connections may arrive until every node has heard that the Pod is ending.
            preStop:
              sleep: { seconds: 3 }
---
apiVersion: netloom.dev/v1alpha1
kind: IP
metadata:
  name: storefront
  namespace: shop
spec:
  ip: 203.0.113.80
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
  namespace: shop
  annotations:
    netloom.dev/ips: 203.0.113.80
spec:
  type: LoadBalancer
  loadBalancerClass: netloom.dev/lb
  allocateLoadBalancerNodePorts: false
  selector: { app: storefront }
  ports:
    - { port: 80, targetPort: http }
