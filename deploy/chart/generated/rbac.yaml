# Generated from what the controllers declare by `npm run generate`.
operator:
  ClusterRole:
    - apiGroups:
        - ""
      resources:
        - namespaces
        - pods
        - services
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - ""
      resources:
        - pods/status
        - services/status
      verbs:
        - patch
    - apiGroups:
        - apps
      resources:
        - statefulsets
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - discovery.k8s.io
      resources:
        - endpointslices
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - events.k8s.io
      resources:
        - events
      verbs:
        - create
    - apiGroups:
        - netloom.dev
      resources:
        - addressblocks
        - daemonsets
        - instances
        - ipaddresses
        - ips
        - loadbalancerroutings
        - loadbalancers
        - nattables
        - networkclasses
        - networkids
        - networkinterfaces
        - networkpolicyrules
        - nodeindexes
      verbs:
        - create
        - delete
        - get
        - list
        - update
        - watch
    - apiGroups:
        - netloom.dev
      resources:
        - daemonsets/status
        - instances/status
        - ippools/status
        - ips/status
        - loadbalancers/status
        - natgatewayautoscalers/status
        - natgateways/status
        - networkclasses/status
        - networkinterfaces/status
        - networkpolicies/status
        - networks/status
        - nodes/status
      verbs:
        - update
    - apiGroups:
        - netloom.dev
      resources:
        - ippools
        - natgatewayautoscalers
        - networkpolicies
        - nodereports
        - nodes
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - netloom.dev
      resources:
        - natgateways
        - networks
      verbs:
        - get
        - list
        - update
        - watch
  Role:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
        - get
        - list
        - update
        - watch
approver:
  ClusterRole:
    - apiGroups:
        - authorization.k8s.io
      resources:
        - subjectaccessreviews
      verbs:
        - create
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests/approval
      verbs:
        - update
    - apiGroups:
        - certificates.k8s.io
      resources:
        - signers
      resourceNames:
        - kubernetes.io/kube-apiserver-client
      verbs:
        - approve
agent:
  ClusterRole:
    - apiGroups:
        - ""
      resources:
        - nodes
      verbs:
        - list
        - watch
    - apiGroups:
        - netloom.dev
      resources:
        - instances
        - ipaddresses
        - loadbalancerroutings
        - loadbalancers
        - nattables
        - networkids
        - networkpolicies
        - networkpolicyrules
        - networks
      verbs:
        - list
        - watch
    - apiGroups:
        - netloom.dev
      resources:
        - networkinterfaces
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - netloom.dev
      resources:
        - networkinterfaces/status
      verbs:
        - update
    - apiGroups:
        - netloom.dev
      resources:
        - nodereports
      verbs:
        - create
        - delete
        - get
        - list
        - update
        - watch
    - apiGroups:
        - netloom.dev
      resources:
        - nodes
      verbs:
        - create
        - get
        - list
        - update
        - watch
  Role:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
        - patch
agent-cni:
  ClusterRole:
    - apiGroups:
        - ""
      resources:
        - pods
      verbs:
        - get
    - apiGroups:
        - ""
      resources:
        - services
      resourceNames:
        - kube-dns
      verbs:
        - get
agent-bootstrap:
  ClusterRole:
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests
      verbs:
        - create
        - get
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests/netloombootstrap
      verbs:
        - create
agent-renewal:
  ClusterRole:
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests
      verbs:
        - create
        - get
    - apiGroups:
        - certificates.k8s.io
      resources:
        - certificatesigningrequests/netloomrenewal
      verbs:
        - create
view:
  ClusterRole:
    - apiGroups:
        - netloom.dev
      resources:
        - addressblocks
        - daemonsets
        - instances
        - ips
        - loadbalancerroutings
        - loadbalancers
        - natgatewayautoscalers
        - natgateways
        - nattables
        - networkinterfaces
        - networkpolicies
        - networkpolicyrules
        - networks
      verbs:
        - get
        - list
        - watch
edit:
  ClusterRole:
    - apiGroups:
        - netloom.dev
      resources:
        - addressblocks
        - daemonsets
        - instances
        - loadbalancerroutings
        - nattables
        - networkpolicyrules
      verbs:
        - get
        - list
        - watch
    - apiGroups:
        - netloom.dev
      resources:
        - ips
        - loadbalancers
        - natgatewayautoscalers
        - natgateways
        - networkinterfaces
        - networkpolicies
        - networks
      verbs:
        - create
        - delete
        - deletecollection
        - get
        - list
        - patch
        - update
        - watch
auditor:
  ClusterRole:
    - apiGroups:
        - netloom.dev
      resources:
        - addressblocks
        - daemonsets
        - instances
        - ipaddresses
        - ippools
        - ips
        - loadbalancerroutings
        - loadbalancers
        - natgatewayautoscalers
        - natgateways
        - nattables
        - networkclasses
        - networkids
        - networkinterfaces
        - networkpolicies
        - networkpolicyrules
        - networks
        - nodeindexes
        - nodereports
        - nodes
      verbs:
        - get
        - list
        - watch
