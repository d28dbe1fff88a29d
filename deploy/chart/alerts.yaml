# Prometheus loads this file as it is. The chart wraps it in a PrometheusRule, and docs/reference/alerts.md is made from it.
groups:
  - name: netloom-operator
    rules:
      - alert: NetloomNoLeader
        expr: absent(leader_election_master_status{job="netloom-operator"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No Netloom operator is leading.
          description: >-
            Existing traffic keeps flowing, but new objects get no addresses, the Instances of a failed Node do
            not move, and policy edits reach Linux nodes but no cloud. Check the operator's Pods and
            their logs. If CRDs or permissions are missing, one log line lists them. If the Pods are ready, check that
            Prometheus scrapes them as the job `netloom-operator`.
      - alert: NetloomReconcileErrors
        expr: sum by (controller) (rate(controller_runtime_reconcile_errors_total{job="netloom-operator"}[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The controller {{ $labels.controller }} keeps failing.
          description: >-
            Search the leader's log for `reconcile failed`, which names the object and the error. The usual cause is a
            ResourceQuota or an admission policy that rejects a child object. In that case, `netloom status -A` also
            shows the reason `ReconcileFailed`. A failing object does not delay other objects.
      - alert: NetloomQueueSlow
        expr: >-
          sum by (controller) (rate(workqueue_queue_duration_seconds_sum{job="netloom-operator"}[5m]))
          / sum by (controller) (rate(workqueue_queue_duration_seconds_count{job="netloom-operator"}[5m])) > 10
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Work waits {{ $value | humanizeDuration }} for the controller {{ $labels.controller }}.
          description: >-
            Open the Controllers dashboard. If the API server answers with 429, API Priority and Fairness is throttling
            the operator, so give its service account a larger share. If the operator is short of CPU or its event loop
            lags, raise its CPU request. More replicas do not help, because only the leader reconciles.
      - alert: NetloomObjectsStalled
        expr: max by (kind, reason) (netloom_objects_by_condition{condition="Stalled", status="True"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Objects of the kind {{ $labels.kind }} are stalled ({{ $labels.reason }}).
          description: >-
            A stalled object does not recover until a person acts. `netloom status -A` names each object, the cause, and
            what to edit. If the object is in a tenant's namespace, forward that message to the tenant.
      - alert: NetloomLeaksCollected
        expr: sum(increase(netloom_collected_claims_total{cause="missing"}[30m])) > 0
        labels: { severity: info }
        annotations:
          summary: The operator released the allocations of missing objects.
          description: >-
            The operator released addresses, IDs or port blocks of objects that disappeared without it seeing the
            deletion. This is expected if the objects were deleted while no operator was running. During a restore, it
            means that the objects were not restored within the grace period, and will get new addresses. In that case,
            stop the operator and restore again. To see what was released, search the operator's log for `collected` and
            `port block released`. Then run `netloom audit`.

  - name: netloom-capacity
    rules:
      - alert: NetloomPoolNearlyFull
        expr: max by (pool, family) (netloom_pool_used / netloom_pool_capacity) > 0.9
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: IPPool {{ $labels.pool }} has given out {{ $value | humanizePercentage }} of its {{ $labels.family }} addresses.
          description: >-
            When the pool is full, new IPs wait for an address and NAT gateways cannot scale out. Add a prefix to the
            pool, or create another pool. `kubectl get nladdr` shows who has each address. You may be able to release
            those that nothing uses, especially retained ones. Set the pool's `maxPerNamespace` to keep one tenant from
            using up the rest.
      - alert: NetloomPrefixNearlyFull
        expr: max by (namespace, network, subnet, family) (netloom_prefix_used / netloom_prefix_capacity) > 0.9
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Network {{ $labels.namespace }}/{{ $labels.network }} has used {{ $value | humanizePercentage }} of an {{ $labels.family }} range.
          description: >-
            When the range is full, new interfaces wait with the reason `PrefixExhausted`. Add a prefix to the Network,
            or to the subnet if the alert has a `subnet` label. Adding a prefix does not change the address of any
            interface.
      - alert: NetloomNATBlocksExhausted
        expr: max by (namespace, gateway) (netloom_nat_blocks_requested - netloom_nat_blocks_served) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Interfaces are waiting for a port block from NATGateway {{ $labels.namespace }}/{{ $labels.gateway }}.
          description: >-
            The gateway has no free port block, so the waiting interfaces cannot reach the outside. Add an entry to the
            gateway's `spec.ips`, or create a NATGatewayAutoscaler for it. If it already has an autoscaler, that
            autoscaler is at its maximum or cannot get an address. `netloom status -n NAMESPACE` shows why.
      - alert: NetloomAutoscalerNearMaximum
        expr: >-
          max by (namespace, gateway) (
            (netloom_nat_blocks_requested / netloom_nat_blocks_capacity > 0.9)
            and (netloom_autoscaler_current_addresses >= netloom_autoscaler_max_addresses))
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: NATGateway {{ $labels.namespace }}/{{ $labels.gateway }} is nearly full, and cannot scale out.
          description: >-
            The gateway's autoscaler is at its maximum, and the port blocks are nearly used up. Raise the autoscaler's
            `maxPublicIPs` before interfaces have to wait for a block. Check that the pool has free addresses, and that
            the namespace's quota allows more.
      - alert: NetloomInstancesUnschedulable
        expr: max by (namespace) (netloom_instances_unschedulable) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Instances in {{ $labels.namespace }} fit on no Node.
          description: >-
            A LoadBalancer runs on fewer Nodes than it requests, or on none. `netloom status -n NAMESPACE` shows how
            many Nodes fail each requirement. Uncordon or label Nodes, or relax the placement rules in the balancer's
            `template`.

  - name: netloom-data-plane
    rules:
      - alert: NetloomNodesNotReady
        expr: max by (reason) (netloom_objects_by_condition{kind="Node", condition="Ready", status="False"}) > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Netloom Nodes are not Ready ({{ $labels.reason }}).
          description: >-
            `kubectl get nlnode` shows which Nodes. Their shared public addresses have moved to other Nodes, but the
            interfaces on them receive no changes, including changes to policies. Check the agent's Pod and its log. If
            the machine will not come back, delete its Netloom Node. Until you do, the network IDs and addresses that it
            had programmed cannot go to another namespace.
      - alert: NetloomPolicyLagging
        expr: max(netloom_policy_lag_seconds) > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A NetworkPolicy has been waiting {{ $value | humanizeDuration }} to be applied on every node.
          description: >-
            At least one node still enforces an older version of the policy, so it may allow traffic that is now
            forbidden. `netloom status -A` names the policy and those nodes. Check their agents, and the errors in
            `kubectl get nlreport`.
      - alert: NetloomAgentSyncFailing
        expr: sum by (instance) (rate(netloom_agent_sync_errors_total[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: The agent on {{ $labels.instance }} cannot program its node.
          description: >-
            The node keeps the configuration that the agent applied earlier, and the agent keeps retrying. `kubectl get
            nlreport` shows the Network and the error from `ip` or `nft`. Common causes are a missing kernel module, or
            another program that uses the overlay's UDP port. If you cannot fix it at once, drain the Netloom Node.
      - alert: NetloomNATPortsExhausted
        expr: sum by (namespace, network) (rate(netloom_agent_nat_exhausted_total[5m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Workloads in {{ $labels.namespace }}/{{ $labels.network }} lose new connections for lack of NAT ports.
          description: >-
            An interface has used every port of its port block for connections to one destination. Make the workload
            reuse connections, or give the interface its own public address. Alternatively, select the interface with
            another NATGateway that has a larger `portsPerNetworkInterface` and a lower `priority` value.
      - alert: NetloomNoHealthyBackend
        expr: >-
          sum by (namespace, load_balancer) (netloom_agent_backends{state="healthy"}) == 0
          and sum by (namespace, load_balancer) (netloom_agent_backends{state="unhealthy"}) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Every backend of LoadBalancer {{ $labels.namespace }}/{{ $labels.load_balancer }} fails its health check.
          description: >-
            The balancer drops new connections. NetworkPolicies never block health checks, so check the workloads. Each
            must listen on the health check's port, at the first address of its interface. If the check has a path, the
            workload must answer it with a status from 200 to 399.
      - alert: NetloomGatewayNotProgrammed
        expr: max by (namespace, gateway) (netloom_gateway_programmed) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Gateway {{ $labels.namespace }}/{{ $labels.gateway }} does not serve its current configuration.
          description: >-
            The Gateway's condition `Programmed` says what is missing: a valid spec, an address or a ready proxy. A
            proxy that cannot load a new configuration keeps serving the previous one, and logs the error.
      - alert: NetloomPodOutsideNetwork
        expr: sum by (state) (increase(netloom_pod_evictions_total[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: A node started a Pod outside its Network ({{ $labels.state }}), and the Pod was deleted.
          description: >-
            If the label `state` is `stopped`, none of the Pod's own containers ran. If it is `running`, they ran
            outside the Network. `kubectl get events -A --field-selector reason=NotJoined` names the Pods and their
            nodes. If `netloom status` shows no problem with those nodes, their container runtime reads its CNI
            configuration from a directory other than `agent.cni.confDir`.
