// An application that knows nothing of Netloom: etcd, which finds its peers by DNS, and PostgreSQL behind a policy.

import { TOOLBOX_IMAGE } from "../../src/lab/guests/root.ts";

const field = (name, fieldPath) => ({ name, valueFrom: { fieldRef: { fieldPath } } });

function template(app, script, port) {
  const container = {
    name: "main",
    image: TOOLBOX_IMAGE,
    command: ["bash", "-ec", script],
    env: [field("POD_IP", "status.podIP"), field("NAMESPACE", "metadata.namespace")],
    // Without a share of its own, it gets no turn on a busy emulated processor.
    resources: { requests: { cpu: "50m" } },
    ...(port && {
      ports: [{ name: app, containerPort: port }],
      readinessProbe: { tcpSocket: { port: app }, periodSeconds: 10, timeoutSeconds: 10 },
    }),
  };
  const spread = { maxSkew: 1, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway" };
  return {
    metadata: { labels: { app } },
    spec: {
      containers: [container],
      terminationGracePeriodSeconds: 1,
      topologySpreadConstraints: [{ ...spread, labelSelector: { matchLabels: { app } } }],
    },
  };
}

const peerUrl = (member) => `http://${member}.etcd.$NAMESPACE.svc.cluster.local:2380`;
const MEMBERS = ["etcd-0", "etcd-1", "etcd-2"];

// It binds to its podIP alone. An emulated processor needs the long timeouts.
const ETCD = `
  for member in ${MEMBERS.join(" ")}; do until getent hosts $member.etcd; do sleep 5; done; done
  exec etcd --name=$HOSTNAME --data-dir=/tmp/etcd --heartbeat-interval=3000 --election-timeout=30000 \\
    --listen-peer-urls=http://$POD_IP:2380 --initial-advertise-peer-urls=${peerUrl("$HOSTNAME")} \\
    --listen-client-urls=http://$POD_IP:2379 --advertise-client-urls=http://$POD_IP:2379 \\
    --initial-cluster=${MEMBERS.map((member) => `${member}=${peerUrl(member)}`).join()}`;

const POSTGRES = `
  echo "host all all all trust" | tee -a /etc/postgresql/*/main/pg_hba.conf
  exec setpriv --reuid=postgres --regid=postgres --init-groups /usr/lib/postgresql/*/bin/postgres \\
    -D /etc/postgresql/*/main -c listen_addresses='*' -c unix_socket_directories=/tmp -c ssl=off -c fsync=off \\
    -c cluster_name=$NAMESPACE`;

const object = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
const pod = (name, ...rest) => {
  const { metadata, spec } = template(name, ...rest);
  return { apiVersion: "v1", kind: "Pod", metadata: { ...metadata, name }, spec };
};

const OBJECTS = [
  object("networking.k8s.io/v1", "NetworkPolicy", "db", {
    podSelector: { matchLabels: { app: "db" } },
    ingress: [{ from: [{ podSelector: { matchLabels: { app: "client" } } }], ports: [{ port: "db" }] }],
  }),
  object("v1", "Service", "db", { selector: { app: "db" }, ports: [{ port: 5432, targetPort: "db" }] }),
  object("v1", "Service", "etcd", {
    clusterIP: "None",
    publishNotReadyAddresses: true,
    selector: { app: "etcd" },
    ports: [{ port: 2379 }],
  }),
  object("apps/v1", "StatefulSet", "etcd", {
    replicas: MEMBERS.length,
    serviceName: "etcd",
    podManagementPolicy: "Parallel",
    selector: { matchLabels: { app: "etcd" } },
    template: template("etcd", ETCD, 2379),
  }),
  pod("db", POSTGRES, 5432),
  pod("client", "exec sleep inf"),
];

export const applicationIn = (namespace) =>
  OBJECTS.map((one) => ({ ...one, metadata: { ...one.metadata, namespace } }));
