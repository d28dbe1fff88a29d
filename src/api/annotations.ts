import type { KubeObject, WithMeta } from "./object.ts";

export const ANNOTATION_PREFIX = "netloom.dev/";

/** What people write on Pods and Services. */
export const NETWORK = "netloom.dev/network";
/** With NETWORK, a label of a Namespace. The webhook copies both to its Pods, as annotations. */
export const NETWORK_NAMESPACE = "netloom.dev/network-namespace";
export const IPS = "netloom.dev/ips";
export const SUBNET = "netloom.dev/subnet";
export const PUBLIC_IP = "netloom.dev/public-ip";
export const CLUSTER_ACCESS = "netloom.dev/cluster-access";
export const API_ACCESS = "netloom.dev/api-access";
export const CLUSTER_PORTS = "netloom.dev/cluster-ports";
export const INTERNAL = "netloom.dev/internal";
export const POOL = "netloom.dev/pool";
export const HEALTH_PATH = "netloom.dev/health-path";

/** On a Namespace: more of the cluster's Services that its Pods may call. */
export const CLUSTER_SERVICES = "netloom.dev/cluster-services";

/** On a NetworkPolicy that the operator made: the key of Kubernetes' NetworkPolicy that it stands for. */
export const KUBERNETES_POLICY = "netloom.dev/kubernetes-policy";

/** On such a NetworkPolicy: where the peered Pods that it lists by address are, as `NETWORK=PREFIX,…`. */
export const LISTED_PEERS = "netloom.dev/listed-peers";

/** On a Gateway or an HTTPRoute on Lattice: the IAM roles and users that may call it. */
export const LATTICE_CALLERS = "netloom.dev/lattice-callers";

/** What the operator writes on an HTTPRoute that Lattice serves. */
export const DNS_NAME = "netloom.dev/dns-name";

/** On the Secret of an API key: whose it is. */
export const IDENTITY = "netloom.dev/identity";

/** What the operator writes on a Pod's interface. The UID is absent while a StatefulSet has no such Pod. */
export const POD = "netloom.dev/pod";
export const POD_UID = "netloom.dev/pod-uid";
export const STATEFUL_SET = "netloom.dev/stateful-set";
/** On the interface that holds a PrivateEndpoint's address: its name. */
export const PRIVATE_ENDPOINT = "netloom.dev/private-endpoint";
/** A label, so that policies can select by it. */
export const POD_NAMESPACE = "netloom.dev/pod-namespace";
/** A label on an interface or balancer: its Pod or Service is of another namespace than its Network. */
export const GUEST = "netloom.dev/guest";

export function annotationOf(object: WithMeta<"annotations">, key: string): string | undefined {
  return object.metadata.annotations?.[key];
}

/** Only an administrator can label a Namespace. */
export function allowsClusterAccess(namespace: KubeObject | undefined): boolean {
  return namespace?.metadata.labels?.[CLUSTER_ACCESS] === "allowed";
}

/** Whether an interface is a Pod's, and so goes into that Pod's namespace and no other. */
export function isForPod(nic: WithMeta<"annotations">): boolean {
  return annotationOf(nic, POD) !== undefined;
}
