import { unique } from "../../util/collections.ts";
import type { FoundLink } from "../ip/links.ts";
import { listLinks, removeLinks } from "../linux/links.ts";
import { listNetns, Netns } from "../linux/netns.ts";
import { networkIdOf, routerNetns } from "../names.ts";

export function workloadNamespaces(prefix: string, networkId: number): string[] {
  const start = `${routerNetns(prefix, networkId)}.`;
  return listNetns().filter((name) => name.startsWith(start));
}

/** The Networks that have a router or a workload in the kernel. */
export function networksInKernel(prefix: string): number[] {
  return unique(listNetns().flatMap((name) => networkIdOf(prefix, name) ?? []));
}

/** A router's links that the agent could have made. */
export async function ownLinks(router: Netns): Promise<FoundLink[]> {
  return (await listLinks(router)).filter(({ kind = "" }) => ["veth", "vxlan", "macvlan"].includes(kind));
}

export async function removeRouter(prefix: string, networkId: number): Promise<void> {
  const router = new Netns(routerNetns(prefix, networkId));
  if (router.exists) {
    // A namespace is torn down later, and until then these would keep the ID and the host's link name taken.
    const names = (await ownLinks(router)).map(({ name }) => name);
    await removeLinks(
      router,
      names.filter((name) => !name.startsWith("w")),
    );
  }
  for (const name of workloadNamespaces(prefix, networkId)) new Netns(name).remove();
  router.remove();
}
