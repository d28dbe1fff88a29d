import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { LIMITER_SOCKET } from "../../haproxy/limits.ts";
import { type Check, Counts, parseChecks } from "./counts.ts";
import { type Membership, Mesh, type Place } from "./mesh.ts";
import type { Peer } from "./peer.ts";

const TICK_MS = 100;
/** HAProxy connects once for each request. */
const BACKLOG = 4096;

/**
 * Tells HAProxy whether a request is within its limits. Of the proxies that reach each other, the first by name decides
 * for all, so no two admit the same last request. The others keep a copy of its counts, and the next takes over from it.
 */
export class Limiter {
  /** Called when a connection to another proxy opens or ends. */
  onChange?: () => void;
  readonly #place: Place;
  readonly #counts = new Counts(randomBytes(6).toString("base64url"));
  readonly #mesh: Mesh;
  readonly #server = createServer((socket) => this.#serve(socket));
  #timer?: NodeJS.Timeout;

  constructor(place: Place) {
    this.#place = place;
    this.#mesh = new Mesh(place, {
      entries: () => this.#counts.entries,
      merge: (entries) => {
        for (const entry of entries) this.#counts.merge(entry, Date.now());
      },
      decide: (checks, share) => this.#decide(checks, share),
      onChange: () => this.onChange?.(),
    });
  }

  get address(): string {
    return this.#place.address;
  }

  /** The proxies that serve, and with which it shares no counts. */
  get unreached(): string[] {
    return this.#servingBesides(this.#mesh.connected);
  }

  follow(membership: Membership): void {
    this.#mesh.membership = membership;
  }

  /** The folder is the one that HAProxy runs in. */
  async start(dir: string): Promise<void> {
    const path = join(dir, LIMITER_SOCKET);
    rmSync(path, { force: true });
    await this.#mesh.listen();
    await once(this.#server.listen({ path, backlog: BACKLOG }), "listening");
    this.#timer = setInterval(() => this.#tick(), TICK_MS);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#tick();
    this.#mesh.close();
    this.#server.close();
  }

  #servingBesides(peers: readonly Peer[]): string[] {
    const reached = [this.#place.pod, ...peers.map(({ pod }) => pod)];
    return this.#mesh.membership.serving.filter((pod) => !reached.includes(pod));
  }

  #tick(): void {
    this.#counts.expire(Date.now());
    this.#mesh.tick(this.#counts.takeChanges(), Date.now());
  }

  #serve(socket: Socket): void {
    let text = "";
    socket.on("error", () => socket.destroy());
    socket.on("data", (chunk) => {
      text += chunk.toString();
      if (!text.endsWith("\n")) return;
      const checks = parseChecks(text);
      if (checks) void this.#admit(checks).then((wait) => socket.end(`${wait}\n`));
      else socket.destroy();
    });
  }

  async #admit(checks: Check[]): Promise<number> {
    // Groups that cannot reach each other split each limit, so that together they stay within it.
    const unreached = this.#servingBesides(
      this.#mesh.connected.filter(({ isResponsive }) => isResponsive),
    ).length;
    const { serving } = this.#mesh.membership;
    const reached = serving.length - unreached + Number(!serving.includes(this.#place.pod));
    const share = reached / (reached + unreached);
    // A copy never has too many, so a flood is refused where it arrives.
    const wait = this.#counts.waitFor(checks, share, Date.now());
    if (wait > 0) return wait;
    const [first] = this.#mesh.connected;
    if (!first?.pod || first.pod > this.#place.pod) return this.#decide(checks, share);
    return (await first.ask(checks, share)) ?? this.#admit(checks);
  }

  #decide(checks: readonly Check[], share: number): number {
    const now = Date.now();
    const wait = this.#counts.waitFor(checks, share, now);
    if (wait === 0) this.#counts.add(checks, now);
    return wait;
  }
}
