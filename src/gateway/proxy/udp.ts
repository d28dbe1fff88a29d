// HAProxy has no UDP, so the proxy's own process passes on those datagrams.

import type { RemoteInfo, Socket } from "node:dgram";
import { LRUCache } from "lru-cache";
import { getOrCreate } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import type { Link } from "../haproxy/binds.ts";
import { ruleNameOf } from "../haproxy/choice.ts";
import type { Routing, Share } from "../model.ts";
import { endpointAt, type Pools, poolOf } from "../wire.ts";
import { type Address, openUdp, parseEndpoint } from "./link-sockets.ts";

/** For each port, so that one listener's clients cannot push out another's. */
const MAX_FLOWS = 4096;
const IDLE_MS = 60_000;

interface Target {
  route: string;
  rule: string;
  shares: { weight: number; endpoints: readonly string[] }[];
}

interface Flow extends Pick<Target, "route" | "rule"> {
  client: string;
  endpoint: string;
  to: Address;
  socket: Socket;
  startedAt: number;
  bytesIn: number;
  bytesOut: number;
}

export interface UdpOptions {
  link: Link;
  /** Takes a line of the access log. */
  writeLog: (line: string) => void;
}

/** One listener. Each client's address and port stays with one endpoint, for as long as its route has that. */
class Port {
  readonly #port: number;
  readonly #options: UdpOptions & { onFlow: (route: string) => void };
  readonly #sockets: Socket[] = [];
  readonly #flows = new LRUCache<string, Flow>({
    max: MAX_FLOWS,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: (flow) => this.#end(flow),
  });
  #target: Target | undefined;

  constructor(port: number, options: UdpOptions & { onFlow: (route: string) => void }) {
    this.#port = port;
    this.#options = options;
  }

  listen(): void {
    const { link } = this.#options;
    for (const ip of link.addresses.slice(this.#sockets.length)) {
      const socket = openUdp(link, { ip, port: this.#port });
      socket.on("message", (datagram, from) => this.#forward(socket, datagram, from)).on("error", ignore);
      this.#sockets.push(socket);
    }
  }

  aim(target: Target | undefined): void {
    this.#target = target;
    const endpoints = new Set(target?.shares.flatMap((share) => share.endpoints));
    for (const [key, { route, endpoint }] of Array.from(this.#flows.entries()))
      if (route !== target?.route || !endpoints.has(endpoint)) this.#flows.delete(key);
  }

  /** The kernel may have given a flow the port that a new listener needs. */
  vacate(port: number): void {
    for (const [key, { socket }] of Array.from(this.#flows.entries()))
      if (socket.address().port === port) this.#flows.delete(key);
  }

  close(): void {
    this.#flows.clear();
    for (const socket of this.#sockets) socket.close();
  }

  #forward(front: Socket, datagram: Buffer, from: RemoteInfo): void {
    const key = `${from.address} ${from.port}`;
    // Nothing can be sent to port 0.
    const flow = from.port > 0 ? (this.#flows.get(key) ?? this.#start(key, front, from)) : undefined;
    if (!flow) return;
    flow.bytesIn += datagram.length;
    flow.socket.send(datagram, flow.to.port, flow.to.ip, ignore);
  }

  #start(key: string, front: Socket, { address, port }: RemoteInfo): Flow | undefined {
    const endpoint = this.#target && choose(this.#target);
    if (!this.#target || endpoint === undefined) return undefined;
    const to = parseEndpoint(endpoint);
    const socket = attempt(() =>
      openUdp(this.#options.link, { ip: to.ip.includes(":") ? "::" : "0.0.0.0", port: 0 }),
    );
    if (!socket) return undefined;
    const { route, rule } = this.#target;
    const flow = {
      route,
      rule,
      client: address,
      endpoint,
      to,
      socket,
      startedAt: Date.now(),
      bytesIn: 0,
      bytesOut: 0,
    };
    socket.on("error", ignore).on("message", (datagram, sender) => {
      if (endpointAt(sender.address, sender.port) !== endpoint || this.#flows.get(key) !== flow) return;
      flow.bytesOut += datagram.length;
      front.send(datagram, port, address, ignore);
    });
    this.#flows.set(key, flow);
    this.#options.onFlow(route);
    return flow;
  }

  #end({ socket, to: _to, startedAt, client, ...rest }: Flow): void {
    socket.close();
    const [time, durationMs] = [new Date().toISOString(), Date.now() - startedAt];
    this.#options.writeLog(`${JSON.stringify({ time, client, port: this.#port, durationMs, ...rest })}\n`);
  }
}

/** A datagram that cannot be delivered is lost, as anywhere else. */
const ignore = (): void => undefined;

function choose({ shares }: Target): string | undefined {
  let roll = Math.random() * shares.reduce((sum, { weight }) => sum + weight, 0);
  const { endpoints = [] } = shares.find(({ weight }) => (roll -= weight) < 0) ?? {};
  return endpoints[Math.floor(Math.random() * endpoints.length)];
}

export class UdpRelay {
  /** By route, as in the access log. */
  readonly flowCounts = new Map<string, number>();
  readonly #options: UdpOptions;
  readonly #ports = new Map<number, Port>();

  constructor(options: UdpOptions) {
    this.#options = options;
  }

  load({ listeners, routes }: Routing, pools: Pools): void {
    const wanted = new Map(
      listeners.flatMap(({ protocol, port, name }) => (protocol === "UDP" ? [[port, name]] : [])),
    );
    for (const [number, port] of this.#ports) {
      if (wanted.has(number)) continue;
      port.close();
      this.#ports.delete(number);
    }
    for (const route of this.flowCounts.keys())
      if (!routes.some(({ kind, key }) => `${kind}/${key}` === route)) this.flowCounts.delete(route);

    const onFlow = (route: string): unknown =>
      this.flowCounts.set(route, (this.flowCounts.get(route) ?? 0) + 1);
    const withEndpoints = ({ weight, backend = "" }: Share) => ({
      weight,
      endpoints: pools.get(poolOf(backend)) ?? [],
    });
    for (const [number, name] of wanted) {
      if (!this.#ports.has(number)) for (const other of this.#ports.values()) other.vacate(number);
      const port = getOrCreate(this.#ports, number, () => new Port(number, { ...this.#options, onFlow }));
      const oldest = routes.find(({ hosts }) => hosts.some(({ listener }) => listener === name));
      const rule = oldest?.rules[0];
      port.aim(
        oldest &&
          rule && {
            route: `${oldest.kind}/${oldest.key}`,
            rule: ruleNameOf(oldest, rule),
            shares: rule.shares.map(withEndpoints),
          },
      );
      port.listen();
    }
  }

  stop(): void {
    for (const port of this.#ports.values()) port.close();
    this.#ports.clear();
  }
}
