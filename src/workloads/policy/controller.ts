import { KUBERNETES_POLICY, LISTED_PEERS, POD_NAMESPACE } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { KubernetesPolicy } from "../../api/kubernetes-policy.ts";
import { podNamespaceOf } from "../../api/membership.ts";
import { Network } from "../../api/network.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { NetworkPolicy } from "../../api/network-policy.ts";
import { type Draft, keyNear, keyOf } from "../../api/object.ts";
import { labelOf } from "../../api/schema/selector.ts";
import { CachedPod } from "../../api/workloads.ts";
import { childrenOf, derivedName } from "../../controller/children.ts";
import { stalled } from "../../controller/condition-result.ts";
import { generationOf } from "../../controller/confirm.ts";
import { controller } from "../../controller/controller.ts";
import type { Reader } from "../../kube/reader.ts";
import { scopedIndex } from "../../kube/scoped-index.ts";
import { view } from "../../kube/view.ts";
import { podInterfacesByNetwork } from "../../network/members.ts";
import { inParallel } from "../../util/async.ts";
import { by } from "../../util/collections.ts";
import { sameData } from "../../util/json.ts";
import { podsByNetwork } from "../members.ts";
import { surroundingsOf } from "./surroundings.ts";
import { type Translation, translate } from "./translate.ts";

const ROLE = "kubernetes-policy";

export const policiesByNamespace = scopedIndex(
  KubernetesPolicy,
  ({ metadata }) => metadata.namespace,
  (namespace) => ({ namespace }),
);

/** By Network: the generations of Kubernetes' policies whose translations the API server has. */
export const translatedPolicies = view<string[]>("translated policies");

/** A Pod must not get its interface before this holds, or it could start without its policies. */
export function arePoliciesTranslated(
  read: Reader<KubernetesPolicy | string[]>,
  network: string,
  namespace = "",
): boolean {
  const wanted = read.list(policiesByNamespace, namespace, generationOf);
  return wanted.every((generation) => read.get(translatedPolicies, network)?.includes(generation));
}

/** Keeps a translation of each of Kubernetes' NetworkPolicies in every Network that its namespace's Pods can be in. */
export const kubernetesPolicyController = controller(Network, {
  name: "kubernetes-policy",
  reads: [KubernetesPolicy, Namespace, CachedPod, NetworkInterface],
  writes: [NetworkPolicy],
  debounceMs: 50,
  async reconcile(network, ctx) {
    const key = keyOf(network);
    const around = surroundingsOf(ctx, network);
    const names = around.namespaces.map(({ name }) => name);
    const present = childrenOf(ctx, NetworkPolicy, network, ROLE);
    const listed = names.flatMap((name) => ctx.list(policiesByNamespace, name)).sort(by(keyOf));
    const isUsed = (): boolean =>
      ctx.count(podInterfacesByNetwork, key) > 0 || ctx.count(podsByNetwork, key) > 0;
    const policies = listed.length > 0 && isUsed() ? listed : [];

    const translations = policies.map((policy) => {
      const { parts, listedPeers, problems } = translate(policy, around);
      for (const problem of problems)
        ctx.warn(stalled("Unsupported", `NetworkPolicy ${keyOf(policy)}: ${problem}`));
      return { policy, drafts: parts.map((part) => draftOf(network, policy, part, listedPeers)) };
    });
    const wanted = translations.flatMap(({ drafts }) => drafts);
    // A namespace that the Network is no longer shared with keeps its isolation until its interfaces have gone.
    const spare = (child: NetworkPolicy): boolean => {
      const isOfIt = (nic: NetworkInterface): boolean => podNamespaceOf(nic) === namespaceOf(child);
      return (
        !names.includes(namespaceOf(child)) && ctx.list(podInterfacesByNetwork, key, isOfIt).includes(true)
      );
    };
    const kept = new Set(wanted.map(({ metadata }) => metadata.name));
    const unwanted = present.filter((child) => !kept.has(child.metadata.name) && !spare(child));
    const isStored = ({ metadata, spec }: Draft<NetworkPolicy>): boolean =>
      sameData(ctx.getForWrite(NetworkPolicy, keyNear(network, metadata.name))?.spec, spec);

    // Until these writes have landed, no new Pod may rely on the translations.
    ctx.publish(translatedPolicies, []);
    if (unwanted.length > 0)
      await ctx.confirm((read) => names.map((name) => read.list(policiesByNamespace, name)));
    try {
      await ctx.own(NetworkPolicy, { owner: network, role: ROLE, mode: "in-step", wanted, spare });
    } catch (error) {
      // A policy that cannot be stored holds up only its own namespace.
      const stuck = translations
        .filter(({ drafts }) => !drafts.every(isStored))
        .map(({ policy }) => policy.metadata.namespace);
      await inParallel(
        unwanted.filter((child) => !stuck.includes(namespaceOf(child))),
        (child) => ctx.delete(NetworkPolicy, child),
      );
      throw error;
    } finally {
      const stored = translations.filter(({ drafts }) => drafts.every(isStored));
      ctx.publish(translatedPolicies, [[key, stored.map(({ policy }) => generationOf(policy))]]);
    }
  },
});

function draftOf(
  network: Network,
  policy: KubernetesPolicy,
  { id, spec }: Translation["parts"][number],
  listedPeers: readonly string[] | undefined,
): Draft<NetworkPolicy> {
  const { namespace = "", name } = policy.metadata;
  return {
    metadata: {
      name: derivedName([name], ROLE, network.metadata.name, namespace, id),
      annotations: {
        [KUBERNETES_POLICY]: keyOf(policy),
        ...(listedPeers && { [LISTED_PEERS]: listedPeers.join() }),
      },
    },
    spec: { networkRef: { name: network.metadata.name }, ...spec },
  };
}

/** The namespace of the policy that this is a translation of. */
function namespaceOf({ spec }: NetworkPolicy): string {
  return labelOf(spec.networkInterfaceSelector.matchLabels, POD_NAMESPACE) ?? "";
}
