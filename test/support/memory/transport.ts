import { setImmediate as nextTurn } from "node:timers/promises";
import { Dice } from "../../faults/dice.ts";

const MAX_TURNS = 4;

const asSent = (value) => value && JSON.parse(JSON.stringify(value));

/** One client's connection to a `MemoryServer`, in the shape of `Transport`. */
export class MemoryTransport {
  server = new URL("memory://api-server");
  #server;
  #closed = new AbortController();
  /** The function that ends each open watch. */
  #watches = new Set();
  /** By resource, a promise that its watches' events wait for. */
  #holds = new Map();
  #dice = new Dice(Number(process.env.SEED ?? 1), "latency");

  constructor(server) {
    this.#server = server;
  }

  async request({ signal, ...request }) {
    const sent = asSent(request);
    await this.#travel(signal);
    try {
      return asSent(this.#server.respond(sent));
    } finally {
      await this.#travel(signal);
    }
  }

  async *lines({ signal, ...request }) {
    await this.#travel(signal);
    const backlog = [];
    let wake;
    const unwatch = this.#server.watch(request, (event) => {
      backlog.push(JSON.stringify(event));
      wake?.();
    });
    const end = () => {
      this.#watches.delete(end);
      wake?.();
    };
    const timer = setTimeout(end, request.query.timeoutSeconds * 1000);
    signal?.addEventListener("abort", end);
    this.#watches.add(end);
    try {
      do {
        if (backlog.length === 0) await new Promise((resolve) => (wake = resolve));
        await this.#holds.get(request.path.split("/").at(-1));
        await this.#travel(signal);
        yield backlog.splice(0);
      } while (this.#watches.has(end));
    } finally {
      unwatch();
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      this.#watches.delete(end);
    }
  }

  /** Delays the events of one resource, until the returned function is called. */
  holdWatches(resource) {
    let release;
    this.#holds.set(resource, new Promise((resolve) => (release = resolve)));
    this.#closed.signal.addEventListener("abort", release);
    return release;
  }

  async close() {
    this.#closed.abort();
    for (const end of this.#watches) end();
  }

  /** Takes a few turns of the event loop, so that requests, replies and events overtake each other. */
  async #travel(signal) {
    for (let turns = this.#dice.below(MAX_TURNS); turns >= 0; turns--) await nextTurn();
    this.#closed.signal.throwIfAborted();
    signal?.throwIfAborted();
  }
}
