{ kind: Network, name: prod, spec: { prefixes: [10.0.0.0/16, "fd00:1::/64"] } }
---
kind: NetworkID
name: "200"
spec:
  claimRef: { group: netloom.dev, resource: networks, namespace: test, name: prod, uid: u }
  peers: [{ namespace: test, name: hub, prefixes: [10.1.0.0/24] }]
---
kind: NetworkID
name: "70000"
spec:
  claimRef: { group: netloom.dev, resource: networks, namespace: test, name: hub, uid: u }
  peers: [{ namespace: test, name: prod, prefixes: [10.0.0.0/16] }]
---
kind: NetworkInterface
name: web-1
labels: { app: web }
spec: { networkRef: { name: prod }, nodeRef: { name: node-1 } }
status:
  ips: [10.0.0.1, "fd00:1::1"]
  nat: [{ gateway: egress, ip: "2001:db8:113::1", port: 1024, endPort: 1535 }]
---
kind: NetworkInterface
name: web-2
labels: { app: web }
spec: { networkRef: { name: prod }, nodeRef: { name: node-2 } }
status: { ips: [10.0.0.2, "fd00:1::2"] }
---
kind: NetworkInterface
name: vpn
labels: { app: vpn }
spec: { networkRef: { name: prod }, nodeRef: { name: node-1 } }
status: { ips: [10.0.0.3], prefixes: [10.0.8.0/28], publicIPs: [{ name: v4, ip: 203.0.113.10 }] }
---
kind: NetworkInterface
name: dns
spec: { networkRef: { name: hub }, nodeRef: { name: node-1 } }
status: { ips: [10.1.0.53], prefixes: [10.1.9.0/24] }
---
kind: IPAddress
name: 203.0.113.10
spec:
  ip: 203.0.113.10
  claimRef: { group: netloom.dev, resource: ips, namespace: test, name: a, uid: u }
  usedBy: { kind: NetworkInterface, name: vpn, uid: u, request: v4 }
---
kind: IPAddress
name: 203.0.113.8
spec:
  ip: 203.0.113.8
  claimRef: { group: netloom.dev, resource: ips, namespace: test, name: b, uid: u }
  usedBy: { kind: LoadBalancer, name: web, uid: u, request: v4 }
---
kind: IPAddress
name: 2001-0db8-0113-0000-0000-0000-0000-0001
spec:
  ip: 2001:db8:113::1
  claimRef: { group: netloom.dev, resource: ips, namespace: test, name: c, uid: u }
  usedBy: { kind: NATGateway, name: egress, uid: u, request: a }
---
kind: NATTable
name: table
spec:
  natGatewayRef: { name: egress, uid: u }
  networkRef: { name: prod }
  ip: 2001:db8:113::1
  firstPort: 1024
  portsPerNetworkInterface: 512
  holders:
    - { port: 1024, name: web-1, uid: u, since: "2030-01-01T00:00:00Z" }
    - { port: 1536, name: web-2, uid: u, since: "2030-01-01T00:00:00Z" }
---
kind: LoadBalancer
name: web
spec:
  type: Public
  networkRef: { name: prod }
  networkInterfaceSelector: {}
  ports: [{ port: 443, targetPort: 8443 }, { protocol: UDP, port: 8000, endPort: 8010 }]
status: { ips: [{ name: v4, ip: 203.0.113.8 }] }
---
kind: LoadBalancerRouting
name: web-0
spec:
  loadBalancerRef: { name: web }
  networkRef: { name: prod }
  shard: 0
  backends: [{ name: web-1, ips: [10.0.0.1], node: node-1 }, { name: web-2, ips: [10.0.0.2], node: node-2 }]
---
kind: Instance
name: web
spec: { networkRef: { name: prod }, ips: [203.0.113.8], nodeRef: { name: node-1 } }
---
kind: NetworkPolicy
name: web
spec:
  networkRef: { name: prod }
  networkInterfaceSelector: { matchLabels: { app: web } }
  ingress:
    - action: Deny
      from: [{ objectSelector: { kind: NetworkInterface, matchLabels: { app: vpn } } }]
    - ports: [{ port: 8443 }, { protocol: ICMP }]
