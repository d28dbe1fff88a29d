import { inParallel } from "../../util/async.ts";
import { sameData } from "../../util/json.ts";
import { type Entry, entryChanges } from "../ip/entries.ts";
import { observeLinks, observeRouter, observeRoutes } from "../ip/observe.ts";
import { networkRoutes } from "../ip/pod.ts";
import { type Link, routerEntries, routerLinks } from "../ip/router.ts";
import type { NodeSettings } from "../settings.ts";
import type { RouterState } from "../state.ts";
import { workloadNamespaces } from "./namespaces.ts";
import { HOST, Netns } from "./netns.ts";

/** A router's links and routes, and the namespaces of its workloads, as they were last applied. */
export interface Wiring {
  state: RouterState;
  links: Map<string, string>;
  entries: Entry[];
  namespaces: string[];
}

const RULES_ONLY = { filters: [], vips: [], services: [] };

/** Most changes are of policies or backends, which only the rules know of. */
export function isWiredFor(wiring: Wiring | undefined, state: RouterState): boolean {
  return wiring !== undefined && sameData({ ...wiring.state, ...RULES_ONLY }, { ...state, ...RULES_ONLY });
}

/** Changes what differs from `last`, or without it from what the kernel has. Also gives the links that it made. */
export async function wire(
  router: Netns,
  state: RouterState,
  settings: NodeSettings,
  last?: Wiring,
): Promise<{ wiring: Wiring; made: Link[] }> {
  const links = routerLinks(state, settings);
  // A link that is made again loses its routes and neighbours, so a diff would not do.
  const before = links.some(({ name, shape }) => (last?.links.get(name) ?? shape) !== shape)
    ? undefined
    : last;
  const entries = routerEntries(state);
  const namespaces = [
    ...state.workloads.flatMap(({ netns, sandbox }) => (sandbox ? [] : netns)),
    ...state.idleNetns,
  ];
  const present = before?.links ?? (await observeLinks(router));
  const hadNamespaces = before?.namespaces ?? workloadNamespaces(settings.netnsPrefix, state.networkId);
  const changes = entryChanges(before?.entries ?? (await observeRouter(router)), entries);

  await router.batches(changes.remove);
  // One link that cannot be made must not leave the others without routes.
  const made = await syncLinks(router, present, links, hadNamespaces, namespaces).finally(() =>
    router.batches(changes.add),
  );
  await routePods(state, before?.state, made);
  return {
    wiring: { state, entries, namespaces, links: new Map(links.map(({ name, shape }) => [name, shape])) },
    made,
  };
}

/** Pods have routes for the ranges of the Network, its peers and the cluster. */
async function routePods(
  state: RouterState,
  before: RouterState | undefined,
  made: readonly Link[],
): Promise<void> {
  const pods = state.workloads.filter(({ sandbox }) => sandbox?.cluster);
  await inParallel(pods, async (workload) => {
    const netns = new Netns(workload.netns);
    const isNew = made.some(({ name }) => name === workload.link);
    const then = before?.workloads.find(({ link }) => link === workload.link);
    const route = async (): Promise<void> => {
      const present = isNew ? [] : before && then ? networkRoutes(before, then) : await observeRoutes(netns);
      const { add, remove } = entryChanges(present, networkRoutes(state, workload));
      await netns.batch("ip", [...add.ip, ...remove.ip]);
    };
    // A Pod that has lost its podIP must not hold up its Network. The next repair tries again.
    await (workload.sandbox?.cluster?.isOpen ? route() : route().catch(() => undefined));
  });
}

async function syncLinks(
  router: Netns,
  present: ReadonlyMap<string, string>,
  links: readonly Link[],
  oldNamespaces: readonly string[],
  namespaces: readonly string[],
): Promise<Link[]> {
  const [had, wanted] = [new Set(oldNamespaces), new Set(namespaces)];
  const isSound = ({ name, shape, far }: Link): boolean =>
    present.get(name) === shape && (!far?.netns || had.has(far.netns) || !wanted.has(far.netns));
  const sound = new Set(links.filter(isSound).map(({ name }) => name));
  const missing = links.filter(({ name }) => !sound.has(name));

  await router.batch(
    "ip",
    [...present.keys()].filter((name) => !sound.has(name)).map((name) => `link del ${name}`),
  );
  await HOST.batch("ip", [
    ...oldNamespaces.filter((name) => !wanted.has(name)).map((name) => `netns del ${name}`),
    ...namespaces.filter((name) => !had.has(name)).map((name) => `netns add ${name}`),
    ...missing.map(({ create }) => create),
  ]);
  const ready: string[] = [];
  const setUp = async ({ name, far }: Link): Promise<void> => {
    if (far?.sysctls) await new Netns(far.netns).sysctl(far.sysctls);
    if (far) await new Netns(far.netns).batch("ip", far.commands);
    ready.push(`link set ${name} up`);
  };
  await inParallel(missing, setUp, 4).finally(() => router.batch("ip", ready));
  return missing;
}
