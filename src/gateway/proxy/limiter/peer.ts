import type { TLSSocket } from "node:tls";
import { z } from "zod";
import { chunked } from "../../../util/collections.ts";
import { attempt } from "../../../util/errors.ts";
import { LineSplitter } from "../../../util/lines.ts";
import { type Check, check, type Entry, entry } from "./counts.ts";

/** Ticks, and not time, so that a process which was itself held up does not blame its peers. */
const MAX_SILENT_TICKS = 20;
/** Well before that, and so before the other end starts to decide alone, this end keeps to its own share. */
const MAX_RESPONSIVE_TICKS = 5;
const ENTRIES_IN_A_LINE = 1000;
/** Far above that many entries, each with all its slots from dozens of proxies. */
const MAX_LINE_BYTES = 64 * 2 ** 20;

const message = z.discriminatedUnion("type", [
  z.object({ type: z.literal("counts"), entries: z.array(entry) }),
  z.object({ type: z.literal("hello"), pod: z.string() }),
  z.object({ type: z.literal("ask"), checks: z.array(check), share: z.number() }),
  z.object({ type: z.literal("answer"), wait: z.int() }),
]);
type Message = z.output<typeof message>;
const line = z.array(message);

export interface PeerHost {
  merge(entries: readonly Entry[]): void;
  decide(checks: readonly Check[], share: number): number;
  onChange(): void;
}

/** A connection to another proxy of the Gateway. Each line is a list of messages, and answers come in order. */
export class Peer {
  /** Known once all of its counts have arrived. */
  pod?: string;
  readonly #socket: TLSSocket;
  readonly #host: PeerHost;
  readonly #waiting: ((wait: number | undefined) => void)[] = [];
  readonly #outgoing: Message[] = [];
  readonly #lines = new LineSplitter(MAX_LINE_BYTES);
  #silentTicks = 0;

  constructor(socket: TLSSocket, host: PeerHost) {
    this.#socket = socket;
    this.#host = host;
    socket.on("error", () => socket.destroy());
    socket.on("data", (chunk: Buffer) => this.#read(chunk));
    socket.on("close", () => {
      for (const resolve of this.#waiting.splice(0)) resolve(undefined);
      host.onChange();
    });
  }

  get isOpen(): boolean {
    return this.#socket.writable;
  }

  get isResponsive(): boolean {
    return this.#silentTicks <= MAX_RESPONSIVE_TICKS;
  }

  greet(pod: string, entries: readonly Entry[]): void {
    this.#share(entries);
    this.#write([{ type: "hello", pod }]);
  }

  /** Nothing if the connection ends first. */
  ask(checks: Check[], share: number): Promise<number | undefined> {
    this.#send({ type: "ask", checks, share });
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Sends what has changed, or else an empty line as a sign of life. */
  tick(changes: readonly Entry[]): void {
    if (++this.#silentTicks > MAX_SILENT_TICKS) this.#socket.destroy();
    else if (changes.length > 0) this.#share(changes);
    else this.#write([]);
  }

  close(): void {
    this.#socket.end().unref();
  }

  #read(chunk: Buffer): void {
    this.#silentTicks = 0;
    const messages = attempt(() => this.#lines.push(chunk).flatMap((text) => line.parse(JSON.parse(text))));
    if (!messages || this.#socket.destroyed) this.#socket.destroy();
    else for (const one of messages) this.#receive(one);
  }

  #receive(received: Message): void {
    if (received.type === "counts") this.#host.merge(received.entries);
    else if (received.type === "answer") this.#waiting.shift()?.(received.wait);
    else if (received.type === "ask")
      this.#send({ type: "answer", wait: this.#host.decide(received.checks, received.share) });
    else {
      this.pod = received.pod;
      this.#host.onChange();
    }
  }

  #share(all: readonly Entry[]): void {
    for (const entries of chunked(all, ENTRIES_IN_A_LINE)) this.#write([{ type: "counts", entries }]);
  }

  /** Those of one turn of the event loop go in one write. */
  #send(one: Message): void {
    if (this.#outgoing.push(one) === 1) setImmediate(() => this.#write(this.#outgoing.splice(0)));
  }

  #write(messages: readonly Message[]): void {
    if (this.isOpen) this.#socket.write(`${JSON.stringify(messages)}\n`);
  }
}
