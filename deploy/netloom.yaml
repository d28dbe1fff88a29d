# Generated from deploy/chart by `npm run generate`.
apiVersion: v1
kind: Namespace
metadata:
  name: netloom-system
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  namespace: netloom-system
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: netloom
      app.kubernetes.io/instance: netloom
      app.kubernetes.io/component: operator
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: netloom-system
  name: netloom-dns
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: dns
    app.kubernetes.io/version: 0.2.0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: netloom-system
  name: netloom-flows
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows
    app.kubernetes.io/version: 0.2.0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: netloom-system
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: netloom-system
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
---
apiVersion: v1
kind: Secret
metadata:
  namespace: netloom-system
  name: netloom-webhook
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: 0.2.0
---
apiVersion: v1
kind: ConfigMap
metadata:
  namespace: netloom-system
  name: netloom-flows
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows
    app.kubernetes.io/version: 0.2.0
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-dns
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: dns
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
      - pods
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - networks
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-flows
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - trafficqueries
    verbs:
      - delete
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - patch
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes/status
      - pods/status
      - services/status
    verbs:
      - patch
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - delete
      - get
      - list
      - watch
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
      - ipaddresses
      - nattables
      - networkclasses
    verbs:
      - create
      - delete
      - get
      - list
      - patch
      - update
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - addresshistories
      - clusternetworks
      - daemonsets
      - instances
      - ips
      - loadbalancerroutings
      - loadbalancers
      - networkids
      - networkinterfaces
      - networkpolicies
      - networkpolicyrules
      - nodeindexes
      - retainedips
      - serviceroutings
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
      - endpointservices/status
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
      - privateendpoints/status
      - tenantlimits/status
    verbs:
      - update
  - apiGroups:
      - netloom.dev
    resources:
      - endpointservices
      - ippools
      - natgatewayautoscalers
      - nodereports
      - nodes
      - privateendpoints
      - tenantlimits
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
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
      - servicecidrs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - policy.networking.k8s.io
    resources:
      - clusternetworkpolicies
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - policy.networking.k8s.io
    resources:
      - clusternetworkpolicies/status
    verbs:
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
rules:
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
      - clusternetworks
      - instances
      - ipaddresses
      - loadbalancerroutings
      - loadbalancers
      - nattables
      - networkids
      - networkpolicies
      - networkpolicyrules
      - networks
      - serviceroutings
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-metrics-auth
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: metrics-auth
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - authentication.k8s.io
    resources:
      - tokenreviews
    verbs:
      - create
  - apiGroups:
      - authorization.k8s.io
    resources:
      - subjectaccessreviews
    verbs:
      - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-metrics-reader
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: metrics-reader
    app.kubernetes.io/version: 0.2.0
rules:
  - nonResourceURLs:
      - /metrics
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-agent-cni
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent-cni
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
      - pods
      - services
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-auditor
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: auditor
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - netloom.dev
    resources:
      - addressblocks
      - addresshistories
      - authpolicies
      - calicoconfigs
      - clusternetworks
      - daemonsets
      - endpointservices
      - functions
      - importers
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
      - packages
      - privateendpoints
      - ratelimitpolicies
      - remoteexports
      - retainedips
      - runtimes
      - serviceroutings
      - tenantlimits
      - trafficqueries
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-edit
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: edit
    app.kubernetes.io/version: 0.2.0
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups:
      - netloom.dev
    resources:
      - addressblocks
      - daemonsets
      - instances
      - loadbalancerroutings
      - nattables
      - networkpolicyrules
      - serviceroutings
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - authpolicies
      - calicoconfigs
      - endpointservices
      - functions
      - ips
      - loadbalancers
      - natgatewayautoscalers
      - natgateways
      - networkinterfaces
      - networkpolicies
      - networks
      - packages
      - privateendpoints
      - ratelimitpolicies
      - runtimes
      - trafficqueries
    verbs:
      - create
      - delete
      - deletecollection
      - get
      - list
      - patch
      - update
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - retainedips
    verbs:
      - get
      - list
      - patch
      - update
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-export-reader
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: export-reader
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - multicluster.x-k8s.io
    resources:
      - serviceexports
    verbs:
      - list
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - importers
    verbs:
      - create
      - list
      - update
      - watch
  - apiGroups:
      - netloom.dev
    resources:
      - loadbalancers
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-view
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: view
    app.kubernetes.io/version: 0.2.0
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups:
      - netloom.dev
    resources:
      - addressblocks
      - authpolicies
      - calicoconfigs
      - daemonsets
      - endpointservices
      - functions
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
      - packages
      - privateendpoints
      - ratelimitpolicies
      - retainedips
      - runtimes
      - serviceroutings
      - trafficqueries
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: netloom-webhook
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - admissionregistration.k8s.io
    resourceNames:
      - netloom-webhook
    resources:
      - mutatingwebhookconfigurations
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: netloom-dns
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: dns
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netloom-dns
subjects:
  - kind: ServiceAccount
    name: netloom-dns
    namespace: netloom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: netloom-flows
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netloom-flows
subjects:
  - kind: ServiceAccount
    name: netloom-flows
    namespace: netloom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netloom-operator
subjects:
  - kind: ServiceAccount
    name: netloom-operator
    namespace: netloom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netloom-agent
subjects:
  - kind: ServiceAccount
    name: netloom-agent
    namespace: netloom-system
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: netloom:agents
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: netloom-metrics-auth
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: metrics-auth
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netloom-metrics-auth
subjects:
  - kind: ServiceAccount
    name: netloom-operator
    namespace: netloom-system
  - kind: ServiceAccount
    name: netloom-agent
    namespace: netloom-system
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: netloom:agents
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: netloom-agent-cni
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent-cni
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netloom-agent-cni
subjects:
  - kind: ServiceAccount
    name: netloom-agent
    namespace: netloom-system
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: netloom:agents
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: netloom-webhook
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netloom-webhook
subjects:
  - kind: ServiceAccount
    namespace: netloom-system
    name: netloom-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: netloom-system
  name: netloom-flows-caller
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows-caller
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resourceNames:
      - https:netloom-flows:https
    resources:
      - services/proxy
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: netloom-system
  name: netloom-flows-identity
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows-identity
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resourceNames:
      - netloom-flows
    resources:
      - configmaps
    verbs:
      - get
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: netloom-system
  name: netloom-flows-trust
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows-trust
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resourceNames:
      - netloom-flows
    resources:
      - configmaps
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: netloom-system
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
rules:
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: netloom-system
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - coordination.k8s.io
    resources:
      - leases
    verbs:
      - create
      - delete
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: netloom-system
  name: netloom-webhook
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: 0.2.0
rules:
  - apiGroups:
      - ""
    resourceNames:
      - netloom-webhook
    resources:
      - secrets
    verbs:
      - get
      - update
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: netloom-system
  name: netloom-flows-caller
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows-caller
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: netloom-flows-caller
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: system:authenticated
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: netloom-system
  name: netloom-flows-identity
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows-identity
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: netloom-flows-identity
subjects:
  - kind: ServiceAccount
    name: netloom-flows
    namespace: netloom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: netloom-system
  name: netloom-flows-trust
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows-trust
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: netloom-flows-trust
subjects:
  - kind: ServiceAccount
    name: netloom-agent
    namespace: netloom-system
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: netloom:agents
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: netloom-system
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: netloom-operator
subjects:
  - kind: ServiceAccount
    name: netloom-operator
    namespace: netloom-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: netloom-system
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: netloom-agent
subjects:
  - kind: ServiceAccount
    name: netloom-agent
    namespace: netloom-system
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: netloom:agents
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: netloom-system
  name: netloom-webhook
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: 0.2.0
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: netloom-webhook
subjects:
  - kind: ServiceAccount
    namespace: netloom-system
    name: netloom-operator
---
apiVersion: v1
kind: Service
metadata:
  namespace: netloom-system
  name: netloom-dns
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: dns
    app.kubernetes.io/version: 0.2.0
spec:
  internalTrafficPolicy: Local
  ipFamilyPolicy: PreferDualStack
  selector:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: dns
  ports:
    - name: udp
      protocol: UDP
      port: 53
      targetPort: 5353
    - name: tcp
      protocol: TCP
      port: 53
      targetPort: 5353
---
apiVersion: v1
kind: Service
metadata:
  namespace: netloom-system
  name: netloom-flows
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows
  ports:
    - name: https
      port: 443
      targetPort: https
---
apiVersion: v1
kind: Service
metadata:
  namespace: netloom-system
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  namespace: netloom-system
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
  ports:
    - name: metrics
      port: 9178
      targetPort: metrics
---
apiVersion: v1
kind: Service
metadata:
  namespace: netloom-system
  name: netloom-webhook
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: netloom-system
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: netloom
      app.kubernetes.io/instance: netloom
      app.kubernetes.io/component: agent
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/instance: netloom
        app.kubernetes.io/name: netloom
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: netloom-agent
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      hostNetwork: true
      volumes:
        - name: netns
          hostPath:
            path: /run/netns
            type: DirectoryOrCreate
        - name: cni-state
          hostPath:
            path: /run/netloom
            type: DirectoryOrCreate
        - name: cni-bin
          hostPath:
            path: /opt/cni/bin
            type: DirectoryOrCreate
        - name: cni-conf
          hostPath:
            path: /etc/cni/net.d
            type: DirectoryOrCreate
      containers:
        - name: agent
          image: netloom:0.2.0
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 100m
              memory: 192Mi
          command:
            - setpriv
            - --no-new-privs
            - --inh-caps=-all
            - --bounding-set=-all,+dac_override,+net_admin,+net_raw,+sys_admin
            - --
            - netloom
          args:
            - agent
            - --namespace=netloom-system
            - --node-name=$(NODE_NAME)
            - --node-address=$(NODE_IP)
            - --vxlan-port=14789
            - --closed-prefixes=10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16,fc00::/7
            - --lease-duration=15s
            - --dns-min-ttl=0s
            - --flows-bind-address=[$(NODE_IP)]:9180
            - --flow-relay=netloom-flows
            - --flow-records=100
            - --log-level=info
            - --metrics-secure=true
            - --metrics-bind-address=[$(NODE_IP)]:9178
            - --health-probe-bind-address=[$(NODE_IP)]:9179
            - --cni-bin-dir=/host/cni/bin
            - --cni-conf-dir=/host/cni/net.d
            - --cluster-services=kube-system/kube-dns,default/kubernetes
            - --dns-filter=netloom-system/netloom-dns
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NODE_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
          ports:
            - name: metrics
              containerPort: 9178
            - name: probes
              containerPort: 9179
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            privileged: true
            runAsUser: 0
            readOnlyRootFilesystem: true
          volumeMounts:
            - name: netns
              mountPath: /run/netns
              mountPropagation: Bidirectional
            - name: cni-state
              mountPath: /run/netloom
            - name: cni-bin
              mountPath: /host/cni/bin
            - name: cni-conf
              mountPath: /host/cni/net.d
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  namespace: netloom-system
  name: netloom-dns
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: dns
    app.kubernetes.io/version: 0.2.0
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: netloom
      app.kubernetes.io/instance: netloom
      app.kubernetes.io/component: dns
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 10%
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: netloom
        app.kubernetes.io/instance: netloom
        app.kubernetes.io/component: dns
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: netloom-dns
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      volumes:
        - name: agent
          hostPath:
            path: /run/netloom/dns
            type: DirectoryOrCreate
      containers:
        - name: dns
          image: netloom:0.2.0
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 50m
              memory: 96Mi
          command:
            - netloom
          args:
            - dns
            - --node-name=$(NODE_NAME)
            - --addresses=$(POD_IPS)
            - --agent-dir=/run/netloom/dns
            - --log-level=info
            - --cluster-services=kube-system/kube-dns,default/kubernetes
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_IPS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIPs
          volumeMounts:
            - name: agent
              mountPath: /run/netloom/dns
              readOnly: true
          ports:
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: netloom-system
  name: netloom-flows
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: flows
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: netloom
      app.kubernetes.io/instance: netloom
      app.kubernetes.io/component: flows
  template:
    metadata:
      labels:
        app.kubernetes.io/name: netloom
        app.kubernetes.io/instance: netloom
        app.kubernetes.io/component: flows
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: netloom-flows
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: flows
          image: netloom:0.2.0
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 10m
              memory: 96Mi
          command:
            - netloom
          args:
            - flow-relay
            - --relay=netloom-system/netloom-flows
            - --log-level=info
          ports:
            - name: https
              containerPort: 9443
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
---
apiVersion: apps/v1
kind: Deployment
metadata:
  namespace: netloom-system
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: netloom
      app.kubernetes.io/instance: netloom
      app.kubernetes.io/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/component: operator
        app.kubernetes.io/instance: netloom
        app.kubernetes.io/name: netloom
        app.kubernetes.io/version: 0.2.0
    spec:
      serviceAccountName: netloom-operator
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: netloom
              app.kubernetes.io/instance: netloom
              app.kubernetes.io/component: operator
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: netloom:0.2.0
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          command:
            - netloom
          args:
            - operator
            - --namespace=netloom-system
            - --leader-elect
            - --controllers=*,-certificate-approver,-gateway-api,-multicluster
            - --gc-grace-period=5m
            - --address-history=720h
            - --min-vni=200
            - --max-vni=16777215
            - --aws-refresh-period=1m
            - --log-level=info
            - --webhook-bind-address=:9443
            - --webhook-name=netloom-webhook
            - --guard-image=netloom:0.2.0
            - --metrics-secure=true
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
            - name: webhook
              containerPort: 9443
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop:
                - ALL
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: netloom-webhook
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: webhook
    app.kubernetes.io/version: 0.2.0
webhooks:
  - name: pods.netloom.dev
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        namespace: netloom-system
        name: netloom-webhook
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods
    namespaceSelector:
      matchExpressions:
        - key: netloom.dev/network
          operator: DoesNotExist
    matchConditions:
      - name: asks-for-a-network
        expression: "'netloom.dev/network' in object.metadata.?annotations.orValue({})"
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    sideEffects: None
  - name: namespaces.netloom.dev
    admissionReviewVersions:
      - v1
    clientConfig:
      service:
        namespace: netloom-system
        name: netloom-webhook
    rules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods
    namespaceSelector:
      matchExpressions:
        - key: netloom.dev/network
          operator: Exists
    failurePolicy: Fail
    reinvocationPolicy: IfNeeded
    sideEffects: None
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: netloom-agent-leases
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent-leases
    app.kubernetes.io/version: 0.2.0
spec:
  priorityLevelConfiguration:
    name: node-high
  matchingPrecedence: 300
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: netloom-agent
            namespace: netloom-system
        - group:
            name: netloom:agents
          kind: Group
      resourceRules:
        - apiGroups:
            - coordination.k8s.io
          resources:
            - leases
          namespaces:
            - netloom-system
          verbs:
            - get
            - create
            - update
            - patch
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: netloom-operator-leases
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator-leases
    app.kubernetes.io/version: 0.2.0
spec:
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 300
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            name: netloom-operator
            namespace: netloom-system
      resourceRules:
        - apiGroups:
            - coordination.k8s.io
          resources:
            - leases
          namespaces:
            - netloom-system
          verbs:
            - get
            - create
            - update
            - patch
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: netloom-keys
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: keys
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - pods
          - services
          - namespaces
      - apiGroups:
          - apps
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - deployments
          - statefulsets
          - daemonsets
      - apiGroups:
          - batch
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - jobs
          - cronjobs
  variables:
    - name: versions
      expression: "[dyn(object), dyn(oldObject)].filter(o, o != null)"
    - name: hasTemplate
      expression: request.kind.group != ''
    - name: subject
      expression: "variables.hasTemplate ? 'Pod' : request.kind.kind"
    - name: known
      expression: '{"Namespace":["annotation netloom.dev/cluster-services","label netloom.dev/network","label netloom.dev/network-namespace","label netloom.dev/cluster-access","label netloom.dev/aws"],"Pod":["annotation netloom.dev/network","annotation netloom.dev/subnet","annotation netloom.dev/ips","annotation netloom.dev/public-ip","annotation netloom.dev/network-namespace","annotation netloom.dev/cluster-access","annotation netloom.dev/api-access","annotation netloom.dev/cluster-ports","label netloom.dev/proxy-of","label netloom.dev/runtime"],"Service":["annotation netloom.dev/network","annotation netloom.dev/subnet","annotation netloom.dev/ips","annotation netloom.dev/public-ip","annotation netloom.dev/internal","annotation netloom.dev/pool","annotation netloom.dev/health-path","label netloom.dev/owner","label netloom.dev/role","label netloom.dev/proxy-of","label netloom.dev/runtime"]}[variables.subject]'
    - name: keys
      expression: |-
        variables.versions
          .map(o, request.kind.kind == 'CronJob' ? o.spec.jobTemplate : o)
          .map(o, variables.hasTemplate ? o.spec.template : o)
          .map(o, o.?metadata.annotations.orValue({}).filter(k, k.startsWith('netloom.dev/')).map(k, 'annotation ' + k)
            + o.?metadata.labels.orValue({}).filter(k, k.startsWith('netloom.dev/')).map(k, 'label ' + k))
    - name: unknown
      expression: variables.keys[0].filter(k, !(k in variables.known) && !(oldObject != null && k in variables.keys[1]))
    - name: typed
      expression: variables.unknown[0].split('/')[1].lowerAscii()
    - name: distances
      expression: |-
        variables.known.map(k, k.split('/')[1]).map(name,
          name.split('').filter(c, !variables.typed.contains(c)).size()
          + variables.typed.split('').filter(c, !name.contains(c)).size()
          + [name.size() - variables.typed.size(), variables.typed.size() - name.size()].max())
    - name: misplaced
      expression: |-
        !variables.hasTemplate ? [] : variables.versions[0].metadata.?annotations.orValue({}).filter(k,
          k.startsWith('netloom.dev/') && !(oldObject != null && k in variables.versions[1].metadata.?annotations.orValue({})))
  validations:
    - expression: variables.unknown.size() == 0
      messageExpression: "'the ' + variables.unknown[0] + ' means nothing on a ' + variables.subject + '; the nearest that does is the ' + variables.known[variables.distances.indexOf(variables.distances.min())]"
    - expression: variables.misplaced.size() == 0
      messageExpression: "'the annotation ' + variables.misplaced[0] + ' means nothing on a ' + request.kind.kind + '; put it in the template of its Pods'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: netloom-pods
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: pods
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - pods
  matchConditions:
    - name: asks-for-a-network
      expression: "[object, oldObject].exists(o, o != null && 'netloom.dev/network' in o.metadata.?annotations.orValue({}))"
  variables:
    - name: versions
      expression: "[dyn(object), dyn(oldObject)].filter(o, o != null)"
    - name: isOpen
      expression: variables.versions.map(o, o.metadata.?annotations[?'netloom.dev/cluster-access'].orValue('') == 'true')
    - name: guards
      expression: variables.versions.map(o, o.spec.?initContainers.orValue([]).filter(c, c.name == 'netloom-guard').map(c, c.image))
  validations:
    - expression: variables.versions.all(o, 'netloom.dev/network' in o.metadata.?annotations.orValue({}))
      message: a Pod joins its Network when it starts, so netloom.dev/network cannot be added or removed; replace the Pod
    - expression: "object.metadata.?annotations[?'netloom.dev/network-namespace'] == (oldObject == null ? object : oldObject).metadata.?annotations[?'netloom.dev/network-namespace']"
      message: netloom.dev/network-namespace cannot be changed; replace the Pod
    - expression: oldObject != null || !object.spec.?hostNetwork.orValue(false)
      message: a Pod with hostNetwork cannot join a Network; remove that, or run it in a namespace and with annotations that name no Network
    - expression: "!variables.isOpen[0] || (oldObject != null && variables.isOpen[1]) || namespaceObject.metadata.?labels[?'netloom.dev/cluster-access'].orValue('') == 'allowed'"
      messageExpression: "'the Pod asks for netloom.dev/cluster-access, and an administrator must label the namespace ' + request.namespace + ' with netloom.dev/cluster-access=allowed'"
      reason: Forbidden
    - expression: "oldObject == null ? variables.guards[0].size() == 1 : variables.guards[0] == variables.guards[1]"
      message: a Pod of a Network must keep the init container netloom-guard as Netloom's webhook adds it
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: netloom-namespaces
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: namespaces
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - key: netloom.dev/network
          operator: Exists
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
        resources:
          - pods
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - CREATE
          - UPDATE
        resources:
          - namespaces
  validations:
    - expression: request.kind.kind != 'Pod' || 'netloom.dev/network' in object.metadata.?annotations.orValue({})
      message: every Pod of this namespace must join its Network, and Netloom's webhook has not made this one do so
      reason: Forbidden
    - expression: request.kind.kind != 'Namespace' || !(object.metadata.name in ['kube-system', 'netloom-system'])
      message: Netloom needs the Pods of this namespace, so it cannot be put into a Network
      reason: Forbidden
    - expression: |-
        request.kind.kind != 'Namespace' || ['netloom.dev/network', 'netloom.dev/network-namespace'].all(key,
          object.metadata.labels[?key].orValue('a').matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$'))
      message: the labels netloom.dev/network and netloom.dev/network-namespace must be the names of a Network and of its namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: netloom-interfaces
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: interfaces
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchExpressions:
        - key: netloom.dev/pod-namespace
          operator: Exists
    resourceRules:
      - apiGroups:
          - netloom.dev
        apiVersions:
          - "*"
        operations:
          - CREATE
          - UPDATE
        resources:
          - networkinterfaces
  variables:
    - name: claimed
      expression: |-
        [dyn(object), dyn(oldObject)].map(o, o == null ? request.namespace
          : o.metadata.?labels[?'netloom.dev/pod-namespace'].orValue(request.namespace))
  validations:
    - expression: variables.claimed[0] == variables.claimed[1] || authorizer.group('netloom.dev').resource('networkids').check('update').allowed()
      message: only the operator may set, change or remove a label netloom.dev/pod-namespace that names another namespace
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: netloom-debugging
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: debugging
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - pods/ephemeralcontainers
  matchConditions:
    - name: has-an-eni
      expression: object.spec.?initContainers.orValue([]).exists(c, c.?resources.limits.orValue({}).exists(key, key.startsWith('eni.netloom.dev/')))
  validations:
    - expression: |-
        object.metadata.?annotations[?'netloom.dev/cluster-access'].orValue('') == 'true'
          && namespaceObject.metadata.?labels[?'netloom.dev/cluster-access'].orValue('') == 'allowed'
        || object.spec.?ephemeralContainers.orValue([]).all(c,
          c.?securityContext.capabilities.drop.orValue([]).exists(name, name in ['NET_RAW', 'ALL'])
          && !c.?securityContext.capabilities.add.orValue([]).exists(name, name.matches('(?i)^(CAP_)?(NET_ADMIN|NET_RAW|ALL)$')))
      message: in a Pod that has an ENI, a container must drop NET_RAW and may not add NET_ADMIN; use kubectl debug --profile=restricted
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - netloom.dev
        apiVersions:
          - "*"
        operations:
          - CREATE
          - UPDATE
          - DELETE
        resources:
          - "*/*"
      - apiGroups:
          - coordination.k8s.io
        apiVersions:
          - "*"
        operations:
          - CREATE
          - UPDATE
          - DELETE
        resources:
          - leases
  matchConditions:
    - name: is-an-agent
      expression: "'netloom:agents' in request.userInfo.groups || request.userInfo.username == 'system:serviceaccount:netloom-system:netloom-agent'"
  variables:
    - name: node
      expression: "request.userInfo.username.startsWith('netloom:agent:') ? request.userInfo.username.substring('netloom:agent:'.size()) : request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][0].orValue('')"
    - name: versions
      expression: "[dyn(object), dyn(oldObject)].filter(o, o != null)"
    - name: resource
      expression: request.resource.resource
  validations:
    - expression: |-
        variables.node != '' && variables.versions.all(o,
          variables.resource in ['nodes', 'leases'] ? o.metadata.name == variables.node
          : variables.resource == 'nodereports' ? o.spec.nodeName == variables.node
          : variables.resource == 'networkinterfaces' && o.spec.?nodeRef.name.orValue('') == variables.node)
      messageExpression: "'an agent may write only the objects of its own Node, which is \"' + variables.node + '\"'"
      reason: Forbidden
    - expression: "variables.resource != 'nodes' || object == null || object.spec.?providerID.orValue('') == (oldObject == null ? '' : oldObject.spec.?providerID.orValue(''))"
      message: only an administrator may change spec.providerID
      reason: Forbidden
    - expression: variables.resource != 'leases' || variables.node != 'netloom-operator'
      message: that is the name of the operator's leader Lease
      reason: Forbidden
    - expression: |-
        variables.resource != 'networkinterfaces' || variables.versions.all(a, variables.versions.all(b,
          a.status.all(key, key == 'attachment' || (key in b.status && a.status[key] == b.status[key]))))
      message: an agent may change only status.attachment
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - DELETE
        resources:
          - pods
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
          - nodes/status
      - apiGroups:
          - admissionregistration.k8s.io
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - mutatingwebhookconfigurations
  matchConditions:
    - name: is-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:netloom-system:netloom-operator'
  variables:
    - name: versions
      expression: "[dyn(object), dyn(oldObject)].filter(o, o != null)"
    - name: resource
      expression: request.resource.resource
  validations:
    - expression: variables.resource != 'pods' || 'netloom.dev/network' in oldObject.metadata.?annotations.orValue({})
      message: the operator may delete only Pods of Networks
      reason: Forbidden
    - expression: |-
        variables.resource != 'nodes' || variables.versions.all(a, variables.versions.all(b,
          a.spec == b.spec && a.metadata.?annotations == b.metadata.?annotations
          && a.metadata.?ownerReferences == b.metadata.?ownerReferences && a.metadata.?finalizers == b.metadata.?finalizers
          && a.metadata.?labels.orValue({}).all(key, key == 'netloom.dev/pods-until' || a.metadata.labels[?key] == b.metadata.?labels[?key])))
      message: the operator may change only the label netloom.dev/pods-until
      reason: Forbidden
    - expression: |-
        variables.resource != 'nodes' || variables.versions.all(a, variables.versions.all(b,
          a.status.all(part, part in ['capacity', 'allocatable']
            ? a.status[part].all(key, key.startsWith('eni.netloom.dev/') || a.status[part][?key] == b.status[?part][?key])
            : a.status[?part] == b.status[?part])))
      message: of a Node's status, the operator may change only the resources under eni.netloom.dev/
      reason: Forbidden
    - expression: |-
        variables.resource != 'mutatingwebhookconfigurations' || variables.versions.all(a, variables.versions.all(b,
          a.?webhooks.orValue([]).all(x, b.?webhooks.orValue([]).exists(y,
            x.all(key, key == 'clientConfig' || x[?key] == y[?key])
            && x.clientConfig.?url == y.clientConfig.?url && x.clientConfig.?service == y.clientConfig.?service))))
      message: the operator may change only caBundle
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: netloom-keys
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: keys
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: netloom-keys
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: netloom-pods
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: pods
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: netloom-pods
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: netloom-namespaces
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: namespaces
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: netloom-namespaces
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: netloom-interfaces
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: interfaces
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: netloom-interfaces
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: netloom-debugging
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: debugging
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: netloom-debugging
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: netloom-agent
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: agent
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: netloom-agent
  validationActions:
    - Deny
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: netloom-operator
  labels:
    app.kubernetes.io/name: netloom
    app.kubernetes.io/instance: netloom
    app.kubernetes.io/component: operator
    app.kubernetes.io/version: 0.2.0
spec:
  policyName: netloom-operator
  validationActions:
    - Deny
