import { KINDS } from "../../src/api/kinds.ts";
import { ApiError } from "../../src/kube/errors.ts";
import { State } from "../faults/history.ts";
import { MemoryServer } from "../support/memory/server.ts";

/** A `MemoryServer` that records what it is asked and what it stores. */
export class RecordingServer extends MemoryServer {
  /** In the shape of the fault harness's `History`. */
  history = { changes: [], state: new State(), catchUp: async () => undefined };
  /** Until then it refuses connections. */
  downUntil = 0;
  #record;
  #isServing = false;

  /** `record` gets each request with its answer, and each write of Kubernetes' own controllers. */
  constructor(record) {
    super();
    this.#record = record;
    this.storage.follow(this.storage.revision, ({ resource: { kind }, before, after, revision }) => {
      if (!this.#isServing) record({ by: "kubernetes", kind: kind.name, before, after });
      if (!KINDS.includes(kind)) return;
      const { namespace, name } = (after ?? before).metadata;
      const change = { revision, kind, namespace, name, object: after && { status: {}, ...after } };
      this.history.changes.push(change);
      this.history.state.apply(change);
    });
  }

  /** Gives `{ answer }` or `{ error }`. */
  serve(by, request) {
    const exchange = { by, request };
    this.#isServing = true;
    try {
      exchange.answer = this.respond(request);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      exchange.error = error;
    }
    this.#isServing = false;
    this.#record(exchange);
    return exchange;
  }
}
