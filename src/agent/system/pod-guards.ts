import { HOST, hostHasLink } from "../linux/netns.ts";
import { nft } from "../linux/nftables.ts";
import { dropTable, NODE_GUARDS, nodeGuard } from "../nft/pod.ts";
import type { ClusterSide } from "../pods/sandboxes.ts";

/** Gives each Pod its table on the node, and removes the others. `present` is what the last call returned. */
export async function syncPodGuards(
  pods: readonly ClusterSide[],
  hasEgressHook: boolean,
  present?: readonly string[],
): Promise<string[]> {
  const had = present ?? (await listGuards());
  const guards = pods.flatMap((pod) =>
    pod.nodeLink && hostHasLink(pod.nodeLink) ? nodeGuard(pod, pod.nodeLink, hasEgressHook) : [],
  );
  const names = guards.map(({ name }) => name);
  const script = [
    ...guards.flatMap((guard) => (had.includes(guard.name) ? [] : guard.script)),
    ...had.flatMap((name) => (names.includes(name) ? [] : dropTable(`netdev ${name}`))),
  ];
  if (script.length > 0) await nft(HOST, script);
  return names;
}

async function listGuards(): Promise<string[]> {
  const listing = await nft(HOST, ["list tables netdev"]);
  return listing.split(/\s/).filter((word) => word.startsWith(NODE_GUARDS));
}
