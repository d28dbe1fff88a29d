import { RBAC_GROUP } from "../api/gateway-parts.ts";
import { CLUSTER_DNS } from "./guests/network.ts";

const labels = { "k8s-app": "kube-dns" };
const name = "coredns";
const namespace = "kube-system";
const metadata = { name, namespace, labels };
const verbs = ["list", "watch"];

const Corefile = `.:53 {
  errors
  ready
  kubernetes cluster.local in-addr.arpa ip6.arpa
}
`;

interface Program {
  image: string;
  command?: string[];
  /** Between probes. */
  periodSeconds?: number;
}

const containerOf = ({ periodSeconds, ...program }: Program): object => ({
  name,
  ...program,
  args: ["-conf", "/etc/coredns/Corefile"],
  volumeMounts: [{ name, mountPath: "/etc/coredns" }],
  readinessProbe: { httpGet: { path: "/ready", port: 8181 }, timeoutSeconds: 10, periodSeconds },
});

/** Cluster DNS, under the names that kubeadm gives it. It knows only the cluster's own zone. */
export const corednsObjects = (program: Program): object[] => [
  { apiVersion: "v1", kind: "ServiceAccount", metadata },
  { apiVersion: "v1", kind: "ConfigMap", metadata, data: { Corefile } },
  {
    apiVersion: `${RBAC_GROUP}/v1`,
    kind: "ClusterRole",
    metadata: { name },
    rules: [
      { apiGroups: [""], resources: ["endpoints", "services", "pods", "namespaces"], verbs },
      { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs },
    ],
  },
  {
    apiVersion: `${RBAC_GROUP}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name },
    roleRef: { apiGroup: RBAC_GROUP, kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", name, namespace }],
  },
  {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata,
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          serviceAccountName: name,
          containers: [containerOf(program)],
          volumes: [{ name, configMap: { name } }],
        },
      },
    },
  },
  {
    apiVersion: "v1",
    kind: "Service",
    metadata: { ...metadata, name: "kube-dns" },
    spec: {
      clusterIP: CLUSTER_DNS,
      selector: labels,
      ports: ["UDP", "TCP"].map((protocol) => ({ name: protocol.toLowerCase(), protocol, port: 53 })),
    },
  },
];
