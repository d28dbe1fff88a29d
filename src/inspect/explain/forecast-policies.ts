// What the operator would make of Kubernetes' NetworkPolicies in files.

import { annotationOf, KUBERNETES_POLICY } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { admits, podNamespaceOf } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { apiVersionOf, keyOf, refKey } from "../../api/object.ts";
import { derivedName } from "../../controller/children.ts";
import { peerOf } from "../../network/peering/link.ts";
import { numbersIn } from "../../network/policy/named-ports.ts";
import type { MemberNamespace } from "../../network/sharing.ts";
import { unique } from "../../util/collections.ts";
import { type Surroundings, translate } from "../../workloads/policy/translate.ts";
import type { WrittenPolicy } from "../manifests/kubernetes-policy.ts";
import { originOf } from "../names.ts";
import { titleOf } from "../readiness.ts";
import { NOT_YET } from "./lay-over.ts";
import { peeringTo } from "./peerings.ts";
import type { World } from "./world.ts";

const NAME_LABEL = "kubernetes.io/metadata.name";

export function forecastPolicies(world: World, written: readonly WrittenPolicy[]): void {
  const { snapshot, planned, notes } = world;
  const networks = snapshot.all(Network).filter(({ spec }) => spec.className === undefined);
  for (const { metadata, spec: asked } of written) {
    const policy = {
      metadata: { ...metadata, uid: "", resourceVersion: "", creationTimestamp: NOT_YET },
      spec: asked,
    };
    const key = keyOf(policy);
    for (const stale of snapshot.all(NetworkPolicy))
      if (annotationOf(stale, KUBERNETES_POLICY) === key) snapshot.remove(NetworkPolicy, stale);

    for (const network of networks) {
      const surroundings = surroundingsOf(world, network);
      if (!surroundings.namespaces.some(({ name }) => name === policy.metadata.namespace)) continue;
      const { parts, problems } = translate(policy, surroundings);
      for (const problem of problems) notes.add(`Kubernetes NetworkPolicy ${key}: ${problem}`);
      for (const { id, spec } of parts) {
        const translation: NetworkPolicy = {
          apiVersion: apiVersionOf(NetworkPolicy),
          kind: "NetworkPolicy",
          metadata: {
            ...policy.metadata,
            namespace: network.metadata.namespace,
            name: derivedName([policy.metadata.name], keyOf(network), key, id),
            annotations: { [KUBERNETES_POLICY]: key },
          },
          spec: { networkRef: { name: network.metadata.name }, ...spec },
          status: { observedGeneration: -1 },
        };
        snapshot.put(NetworkPolicy, translation);
        planned.add(titleOf(translation));
      }
    }
    if (world.hidden.has(Namespace) && selectsNamespaces(policy))
      notes.add(
        `Kubernetes NetworkPolicy ${key} selects namespaces. Those that cannot be read are taken to have only the label ${NAME_LABEL}.`,
      );
  }
}

function selectsNamespaces({ spec: { ingress = [], egress = [] } }: WrittenPolicy): boolean {
  const peers = [...ingress.flatMap(({ from = [] }) => from), ...egress.flatMap(({ to = [] }) => to)];
  return peers.some(({ namespaceSelector }) => namespaceSelector);
}

const podsIn = (world: World, network: Network): NetworkInterface[] =>
  world.membersOf(NetworkInterface, keyOf(network)).filter(originOf);

/** A namespace that cannot be read is in the Network if it has a Pod there. */
function namespacesIn(world: World, network: Network): MemberNamespace[] {
  const ofPods = podsIn(world, network).flatMap((nic) => podNamespaceOf(nic) ?? []);
  return unique([network.metadata.namespace ?? "", ...ofPods]).flatMap((name) => {
    const found = world.snapshot.get(Namespace, { name });
    const labels = found?.metadata.labels ?? { [NAME_LABEL]: name };
    return !found || admits(network, name, labels) ? { name, labels } : [];
  });
}

function surroundingsOf(world: World, network: Network): Surroundings {
  const peered = (network.spec.peerings ?? []).flatMap((peering) => {
    const peer = world.network(refKey(peerOf(network, peering)));
    if (!peer) return [];
    const namespaces = namespacesIn(world, peer);
    return podsIn(world, peer).flatMap((nic) => {
      const namespace = namespaces.find(({ name }) => name === podNamespaceOf(nic));
      const ips = (nic.status.ips ?? []).filter((ip) => peeringTo(network, ip) === peering);
      return namespace ? { namespace, labels: nic.metadata.labels ?? {}, ips } : [];
    });
  });
  const labelled = [
    ...world.membersOf(NetworkInterface, keyOf(network)).map(({ metadata }) => metadata),
    ...peered,
  ];
  return {
    namespaces: namespacesIn(world, network),
    peeredPods: () => peered,
    numbersOf: (label) =>
      numbersIn(
        label,
        labelled.map(({ labels }) => labels),
      ),
  };
}
