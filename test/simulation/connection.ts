import { ApiError } from "../../src/kube/errors.ts";
import { getOrCreate } from "../../src/util/collections.ts";

const RESOURCE = /^\/(?:api\/v1|apis\/[^/]+\/[^/]+)(?:\/namespaces\/[^/]+(?=\/))?\/([^/]+)/;

const texts = new WeakMap();
/** The server never alters an object, so one text does for every reply and event. */
const textOf = (object) => getOrCreate(texts, object, () => JSON.stringify(object));
const hangUp = () => new Error("other side closed");
const latencyMs = (dice) => 0.2 + dice.below(3000) / 1000;

/** One process's connection to the API server, in the shape of `Transport`. */
export class Connection {
  server = new URL("memory://api-server");
  /** Says what befalls a request, as `forecast` does. `onServed` in its result hears when the server has carried it out. */
  judge = () => ({});
  #scheduler;
  #owner;
  #server;
  #isClosed = false;
  /** The function that fails each request that is on its way, and each open watch. */
  #requests = new Set();
  #watches = new Set();
  #heldUntil = new Map();
  /** By method and path, so that a request meets the same fate in a story that has been shrunk. */
  #dice = new Map();

  constructor(scheduler, owner, server) {
    this.#scheduler = scheduler;
    this.#owner = owner;
    this.#server = server;
  }

  request({ method, path, query, body, contentType }) {
    const sent = { method, path, query, body: body && JSON.parse(JSON.stringify(body)), contentType };
    return this.#exchange(sent, undefined, () => {
      const { answer, error } = this.#server.serve(this.#owner.name, sent);
      return error ?? (typeof answer === "string" ? JSON.stringify(answer) : textOf(answer));
    }).then(JSON.parse);
  }

  async *lines({ signal, ...request }) {
    await this.#exchange(request, "watch", () => "");
    const scheduler = this.#scheduler;
    const [dice, resource] = [this.#diceFor("events", request.path), RESOURCE.exec(request.path)[1]];
    const arrived = [];
    let [lastAt, wake, end] = [0];
    const deliver = (arrive) => {
      lastAt = Math.max(lastAt, scheduler.now + latencyMs(dice), this.#heldUntil.get(resource) ?? 0);
      scheduler.at(lastAt, this.#owner, () => {
        arrive();
        wake?.();
      });
    };
    const unwatch = this.#server.watch(request, ({ type, object }) =>
      deliver(() => arrived.push(`{"type":"${type}","object":${textOf(object)}}`)),
    );
    const timer = setTimeout(() => {
      unwatch();
      deliver(() => (end ??= "timeout"));
    }, request.query.timeoutSeconds * 1000);
    const cut = () => {
      unwatch();
      scheduler.after(0, this.#owner, () => {
        end = hangUp();
        wake?.();
      });
    };
    this.#watches.add(cut);
    try {
      for (;;) {
        signal?.throwIfAborted();
        if (end instanceof Error) throw end;
        if (arrived.length > 0) yield arrived.splice(0);
        else if (end) return;
        else await new Promise((resolve) => (wake = resolve));
      }
    } finally {
      unwatch();
      clearTimeout(timer);
      this.#watches.delete(cut);
    }
  }

  /** What is on its way may still reach the server. */
  async close() {
    this.#isClosed = true;
    for (const fail of this.#requests) fail(hangUp());
    this.cutWatches();
  }

  holdWatches(resources, ms) {
    for (const resource of resources) this.#heldUntil.set(resource, this.#scheduler.now + ms);
  }

  /** Whatever they held back is lost. */
  cutWatches() {
    for (const cut of this.#watches) cut();
  }

  /** `serve` runs at the server, and gives the reply's text or an error. */
  #exchange({ method, path }, verb, serve) {
    if (this.#isClosed) return Promise.reject(hangUp());
    const scheduler = this.#scheduler;
    const dice = this.#diceFor(verb ?? method, path);
    const [there, back] = [latencyMs(dice), latencyMs(dice)];
    const fate = this.judge(dice, { method, verb, resource: RESOURCE.exec(path)?.[1] });
    return new Promise((resolve, reject) => {
      this.#requests.add(reject);
      const reply = (outcome) =>
        scheduler.after(back, this.#owner, () => {
          this.#requests.delete(reject);
          (outcome instanceof Error ? reject : resolve)(outcome);
        });
      scheduler.after(there + (fate.delayMs ?? 0), scheduler.world, () => {
        if (scheduler.now < this.#server.downUntil) return reply(hangUp());
        if (fate.status) return reply(ApiError.from(fate.status, fate.body));
        if (fate.lateMs) {
          scheduler.after(fate.lateMs, scheduler.world, serve);
          return reply(hangUp());
        }
        const outcome = serve();
        fate.onServed?.();
        return reply(fate.dropReply ? hangUp() : outcome);
      });
    });
  }

  #diceFor(verb, path) {
    const purpose = `${verb} ${path}`;
    return getOrCreate(this.#dice, purpose, () => this.#scheduler.dice(`${this.#owner.name} ${purpose}`));
  }
}
