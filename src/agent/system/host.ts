import { messageOf } from "../../util/errors.ts";
import type { Logger } from "../../util/log.ts";
import { asEntryChanges, entryChanges } from "../ip/changes.ts";
import { type Entry, keyOfEntry } from "../ip/entries.ts";
import { hostEntries } from "../ip/host.ts";
import { announce } from "../linux/announce.ts";
import { addLinks, bringUpWithoutAddress } from "../linux/links.ts";
import { acceptsAdvertisements, HOST, hostHasLink } from "../linux/netns.ts";
import { deletesTable, nftEvents } from "../linux/nftables.ts";
import { addEntries, listEntries, removeEntries } from "../linux/routing.ts";
import { HOST_LINKS, hostLink, SWITCH, TABLE } from "../names.ts";
import { type HostState, hostTable } from "../nft/host.ts";
import { feed, Rows } from "../rows.ts";
import type { NodeSettings } from "../settings.ts";
import type { Uplinked } from "../state.ts";
import { syncPodGuards } from "./pod-guards.ts";
import { KernelTable, listTable } from "./table.ts";

export interface HostedRouter extends Uplinked {
  /** Grows whenever the node's own namespace must follow a change. */
  revision: number;
  /** How often its link to the node has been made, which takes the node's routes with it. */
  linksMade: number;
}

/** The agent's entries in the node's own namespace. */
export async function listHostEntries(): Promise<Entry[]> {
  const found = await listEntries(HOST, "ownRoutes", "proxies", "neighbours");
  return found.filter((entry) => entry.type !== "neighbour" || entry.link.startsWith(HOST_LINKS));
}

/** The node's own namespace: the guard rules, and the way in for public addresses. */
export class Host {
  readonly #settings: NodeSettings;
  readonly #log: Logger;
  readonly #table = new KernelTable(HOST);
  readonly #entries = new Rows(keyOfEntry);
  #applied?: { routers: Map<number, HostedRouter>; guards: string[] };
  #isInDoubt = false;

  constructor(settings: NodeSettings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
  }

  /** The next `apply` looks at what the kernel has, and announces every address again. */
  distrust(): void {
    this.#isInDoubt = true;
  }

  /** Calls back when the agent's table may have been deleted, as by `nft flush ruleset`. */
  watchTable(onLoss: () => void, signal: AbortSignal): void {
    const events = nftEvents(HOST);
    let timer: NodeJS.Timeout | undefined;
    const look = async (): Promise<void> => {
      const { messages, hasLost } = events.receive();
      // Any large transaction overflows the socket, the agent's own too.
      if (
        messages.some((message) => deletesTable(message, TABLE)) ||
        (hasLost && (await listTable(HOST)) === "")
      )
        onLoss();
    };
    const take = (): void =>
      void look()
        .catch(onLoss)
        .then(() => {
          if (!signal.aborted) timer = setTimeout(() => events.whenReadable(take), 50).unref();
        });
    events.whenReadable(take);
    signal.addEventListener("abort", () => {
      clearTimeout(timer);
      events.close();
    });
  }

  /** Makes the node safe for routers, and leaves alone what an earlier agent has programmed. */
  async prepare(state: HostState): Promise<void> {
    if ((await listTable(HOST)) === "") await this.#table.apply(hostTable(state, this.#settings));
    await this.#setUp();
  }

  async apply(wanted: HostState & { routers: HostedRouter[] }): Promise<void> {
    const earlier = this.#applied;
    const last = this.#isInDoubt ? undefined : earlier;
    this.#isInDoubt = false;
    this.#applied = undefined;
    if (!last) this.#table.distrust();
    // A router that has not changed stays the same object, and so costs nothing below.
    const routers = wanted.routers.flatMap((router: HostedRouter) => {
      const known = earlier?.routers.get(router.networkId);
      if (known?.revision === router.revision) return known;
      return hostHasLink(hostLink(router.networkId)) ? router : [];
    });
    await this.#table.apply(hostTable({ ...wanted, routers }, this.#settings));
    const guards = await syncPodGuards(wanted.pods, this.#settings.hasEgressHook, last?.guards);
    if (!last) await this.#setUp();

    const entriesOf = (router: Uplinked): Entry[] => hostEntries(router, this.#settings);
    const changes = asEntryChanges(this.#entries.update([feed(routers, entriesOf)]));
    const { remove, add } = last ? changes : entryChanges(await listHostEntries(), this.#entries.all);
    const relinked = routers.filter(
      (one) => (last?.routers.get(one.networkId) ?? one).linksMade !== one.linksMade,
    );
    const restored = relinked
      .flatMap(entriesOf)
      .flatMap((entry) => this.#entries.get(keyOfEntry(entry)) ?? []);
    await removeEntries(HOST, remove);
    await addEntries(HOST, [...add, ...restored]);

    this.#applied = { routers: new Map(routers.map((one) => [one.networkId, one])), guards };
    this.#announce(last ? add : this.#entries.all);
  }

  async #setUp(): Promise<void> {
    const { uplink, underlay, exportTable, mtu } = this.#settings;
    const answering = {
      [`net/ipv4/neigh/${uplink}/proxy_delay`]: 0,
      [`net/ipv6/neigh/${uplink}/proxy_delay`]: 0,
      "net/ipv6/conf/all/proxy_ndp": 1,
      [`net/ipv6/conf/${uplink}/proxy_ndp`]: 1,
    };
    // Forwarding would drop a default route from router advertisements, unless accept_ra is 2 by then.
    const listening = [uplink, underlay].filter(acceptsAdvertisements);
    HOST.sysctl({
      ...Object.fromEntries(listening.map((link) => [`net/ipv6/conf/${link}/accept_ra`, 2])),
      "net/ipv4/ip_forward": 1,
      "net/ipv6/conf/all/forwarding": 1,
      // Neighbour discovery is answered only on a link that forwards.
      [`net/ipv6/conf/${uplink}/forwarding`]: 1,
      ...(exportTable === undefined && answering),
    });

    const otherEnd = `${SWITCH}2`;
    if (!hostHasLink(SWITCH)) await addLinks([{ kind: "veth", name: SWITCH, peer: { name: otherEnd } }]);
    for (const end of [SWITCH, otherEnd]) await bringUpWithoutAddress(end, mtu);
  }

  /** Without it, the uplink's neighbours would find out in time. */
  #announce(entries: readonly Entry[]): void {
    try {
      announce(
        this.#settings.uplink,
        entries.flatMap((entry) => (entry.type === "proxy" ? entry.address : [])),
      );
    } catch (error) {
      this.#log.warn({ error: messageOf(error) }, "cannot announce a public address");
    }
  }
}
