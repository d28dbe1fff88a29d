import pLimit from "p-limit";
import { sameData } from "../../util/json.ts";
import { reliedOn, staleFlows } from "../conntrack.ts";
import { deleteFlows } from "../linux/conntrack.ts";
import { bringUp } from "../linux/links.ts";
import { type Message, NETLINK, type NetlinkSocket } from "../linux/netlink.ts";
import { Netns } from "../linux/netns.ts";
import { OUTSIDE, routerNetns } from "../names.ts";
import { routerTable } from "../nft/router.ts";
import { Rows } from "../rows.ts";
import type { NodeSettings } from "../settings.ts";
import type { RouterState } from "../state.ts";
import { RouterEvents } from "./events.ts";
import { KernelTable } from "./table.ts";
import { Wiring } from "./wiring.ts";

const ROUTER_SYSCTLS = {
  "net/ipv4/ip_forward": 1,
  "net/ipv6/conf/all/forwarding": 1,
  // Steered packets come in on one link while their sources are routed out of another.
  "net/ipv4/conf/all/rp_filter": 0,
  "net/ipv4/conf/default/rp_filter": 0,
  "net/ipv4/conf/all/send_redirects": 0,
  "net/ipv4/conf/default/send_redirects": 0,
  "net/ipv4/conf/all/arp_ignore": 0,
  "net/ipv4/conf/default/arp_ignore": 0,
  "net/ipv6/conf/default/disable_ipv6": 0,
  "net/ipv6/conf/default/addr_gen_mode": 1,
  // Only the connections that a rule picks are reported.
  "net/netfilter/nf_conntrack_events": 0,
};

/** Events wait this long, so that a workload which causes a flood of them costs little. */
const EVENT_DELAY_MS = 100;

const itself = (fact: string): string => fact;

export interface RouterHooks {
  /** Asks for a `repair`. */
  onDrift(): void;
  /** The namespace is there, and may have no links yet. */
  onOpen(): void;
  /** No socket may hold the namespace any longer. */
  onClose(): void;
}

/** One Network's router on this node. What a failure or a stranger's change puts in doubt is looked at again. */
export class Router {
  readonly netns: Netns;
  /** How often its rules have been written whole, which may have emptied the sets that the agent fills. */
  rewrites = 0;
  readonly #hooks: RouterHooks;
  readonly #inTurn = pLimit(1);
  readonly #table: KernelTable;
  readonly #wiring: Wiring;
  readonly #reliedOn = new Rows(itself);
  #state?: RouterState;
  #events?: RouterEvents;
  #timer?: NodeJS.Timeout;
  /** Of its nftables, after the agent's own last transaction. */
  #generation?: number;
  #mayHaveStaleFlows = true;
  #hasNewUplink = false;

  constructor(networkId: number, settings: NodeSettings, hooks: RouterHooks) {
    this.netns = new Netns(routerNetns(settings.netnsPrefix, networkId));
    this.#hooks = hooks;
    this.#table = new KernelTable(this.netns);
    this.#wiring = new Wiring(this.netns, settings);
  }

  /** Resolves true if its link to the node has been made anew, which the node's routes must follow. */
  apply(state: RouterState): Promise<boolean> {
    return this.#inTurn(() => (this.#isInOrder && sameData(this.#state, state) ? false : this.#sync(state)));
  }

  /** Puts back what has drifted. An audit also looks at what no event tells of. Resolves as `apply` does. */
  repair(isAudit: boolean): Promise<boolean> {
    return this.#inTurn(() => {
      if (isAudit) this.#wiring.distrust();
      return this.#state !== undefined && !this.#isInOrder && this.#sync(this.#state);
    });
  }

  readonly onDrift = (): void => this.#hooks.onDrift();

  /** Runs an nftables transaction of the agent's own between two syncs, so that it is not taken for drift. */
  transact(batch: readonly Message[], socket?: NetlinkSocket): Promise<void> {
    const send = (through: NetlinkSocket): Promise<void> => through.sendWhole(batch);
    return this.#inTurn(async () => {
      await (socket ? send(socket) : this.netns.netlink(NETLINK.NETFILTER, send));
      this.#generation = (this.#generation ?? 0) + 1;
    });
  }

  /** Resolves once nothing works in its namespace or holds it, so that it can be removed. */
  retire(): Promise<void> {
    return this.#inTurn(() => {
      this.#state = undefined;
      this.#stopListening();
    });
  }

  get #isInOrder(): boolean {
    return this.#table.isKnown && this.#wiring.isKnown && !this.#mayHaveStaleFlows && this.netns.exists;
  }

  async #sync(state: RouterState): Promise<boolean> {
    const table = routerTable(state);
    this.#state = state;
    if (this.#reliedOn.update(reliedOn(state)).some(({ after }) => after === undefined))
      this.#mayHaveStaleFlows = true;
    this.#heed();
    try {
      if (!this.#wiring.isKnown || !this.netns.exists) await this.#prepare();
      // A router without rules forwards everything, so they go in before any link does.
      if (!this.#table.isKnown) {
        this.#generation = this.#events?.takeGeneration();
        this.rewrites++;
      }
      const transactions = await this.#table.apply(table);
      if (transactions > 0) this.#generation = (this.#generation ?? 0) + transactions;
      const made = await this.#wiring.apply(state);
      this.#hasNewUplink ||= made.some(({ name }) => name === OUTSIDE);
    } catch (error) {
      // Whatever was done before it failed is not known.
      this.#hasNewUplink = true;
      this.#wiring.distrust();
      throw error;
    }
    this.#heed(true);
    if (this.#mayHaveStaleFlows) await deleteFlows(this.netns, staleFlows(state));
    this.#mayHaveStaleFlows = false;
    const hasNewUplink = this.#hasNewUplink;
    this.#hasNewUplink = false;
    return hasNewUplink;
  }

  async #prepare(): Promise<void> {
    if (!this.netns.exists) {
      // The sockets would keep a deleted namespace alive, and with it the Network's ID taken.
      this.#stopListening();
      this.#table.distrust();
      this.#wiring.distrust();
      this.netns.create();
      this.#mayHaveStaleFlows = false;
    }
    this.#events ??= new RouterEvents(this.netns);
    this.netns.sysctl(ROUTER_SYSCTLS);
    this.#hooks.onOpen();
    await bringUp(this.netns, ["lo"]);
  }

  /** Distrusts what the kernel's events contradict. The agent's own changes agree with what it has applied. */
  #heed(isAfterOwnChange = false): void {
    const events = this.#events;
    if (!events) return;
    const wasInOrder = this.#table.isKnown && this.#wiring.isKnown;
    const { hasLost, links, entries } = events.takeRouting();
    // A large change of its own overflows the socket. Looking again at once would only repeat that work.
    const isAtOdds = hasLost
      ? !isAfterOwnChange
      : links.some((link) => this.#wiring.isAtOddsWithLink(link)) ||
        entries.some(({ entry, isDeleted }) => this.#wiring.isAtOddsWithEntry(entry, isDeleted));
    if (isAtOdds) this.#wiring.distrust();
    if (events.takeGeneration() !== this.#generation) this.#table.distrust();
    if (wasInOrder && !(this.#table.isKnown && this.#wiring.isKnown)) this.onDrift();
    events.whenAny(this.#onEvent);
  }

  readonly #onEvent = (): void => {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#inTurn(() => this.#heed()).catch(this.onDrift);
    }, EVENT_DELAY_MS).unref();
  };

  #stopListening(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#events?.close();
    this.#events = undefined;
    this.#hooks.onClose();
  }
}
