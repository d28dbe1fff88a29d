import { once } from "node:events";
import { Worker } from "node:worker_threads";

/** For one case. They are far above what any needs, since they are there to catch runaways. */
const CAPS = { ms: 10_000, mebibytes: 512 };
const LOOK_EVERY_MS = 10;
const MAX_SHOWN_BYTES = 16_384;

/** Runs the `properties` that a file exports in a thread, which it ends when a case goes over a cap. */
export class Capped {
  #caps;
  #worker;
  /** How many cases have begun, and the length of the last one's text. */
  #counters = new Int32Array(new SharedArrayBuffer(8));
  #text = new Uint8Array(new SharedArrayBuffer(MAX_SHOWN_BYTES));

  constructor(caps = {}) {
    this.#caps = { ...CAPS, ...caps };
  }

  namesIn(file) {
    return this.#ask({ file });
  }

  async run(file, name) {
    // Loading is no part of a case.
    await this.namesIn(file);
    const watch = this.#watch();
    try {
      await Promise.race([this.#ask({ file, name }), watch.breach]);
    } finally {
      watch.stop();
    }
  }

  async close() {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }

  async #ask(request) {
    const workerData = { counters: this.#counters, text: this.#text };
    this.#worker ??= new Worker(new URL("worker.mjs", import.meta.url), { workerData, execArgv: [] });
    this.#worker.postMessage(request, []);
    const [{ value, failure }] = await once(this.#worker, "message").catch((error) =>
      this.#abandon(`crashed its thread (${error.stack})`),
    );
    if (failure) throw new Error(failure);
    return value;
  }

  /** It reads the whole process's memory, because a limit on the heap would miss Buffers. */
  #watch() {
    const { ms, mebibytes } = this.#caps;
    const ceiling = process.memoryUsage.rss() + mebibytes * 2 ** 20;
    let [timer, last] = [undefined, {}];
    const breach = new Promise((resolve) => {
      timer = setInterval(() => {
        const [number, now] = [Atomics.load(this.#counters, 0), performance.now()];
        if (number !== last.number) last = { number, since: now };
        if (process.memoryUsage.rss() > ceiling) resolve(`took more than ${mebibytes} MiB`);
        else if (now - last.since > ms) resolve(`took more than ${ms} ms`);
      }, LOOK_EVERY_MS);
    });
    return { breach: breach.then((why) => this.#abandon(why)), stop: () => clearInterval(timer) };
  }

  async #abandon(why) {
    const input = Buffer.from(this.#text.slice(0, Atomics.load(this.#counters, 1))).toString();
    // A thread in native code ends only when that returns.
    void this.close();
    throw new Error(`A case ${why}. Its input: ${input}`);
  }
}
