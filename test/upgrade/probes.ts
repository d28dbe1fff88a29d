// Traffic that goes on for as long as an upgrade does. Each failure is noted with the step that it happened in.

import { expect } from "vitest";
import { pause } from "../../src/util/async.ts";

const ROUND_GAP_MS = 400;
const DATAGRAM_GAP_MS = 25;
/** Long enough that a busy machine does not pass for a cut. */
const ANSWER_MS = 5000;
const SILENCE_MS = 300;

const gistOf = ({ name, from, error, silent, bytes }) =>
  name ? `${name} sees ${from}` : (error ?? (silent ? "silence" : `closed after ${bytes} bytes`));

export class Probes {
  step = "before the upgrade";
  failures = new Set();
  #loops = [];
  #running: Promise<void>[] = [];
  #finishers = [];
  #isStopped = false;

  /** Connections that must keep their far end and their source, and new ones that must get through. */
  async allow(what, client, host, port, { protocols = ["TCP", "UDP"], count = 1 } = {}) {
    for (const protocol of protocols) {
      const title = `${what}, ${protocol}`;
      await client.reaches(host, port, {}, { protocol });
      const held = await client.hold(host, port, count, protocol);
      const first = await held.ask();
      expect(first, title).toEqual(first.map(() => expect.objectContaining({ name: expect.any(String) })));
      this.#repeat(title, async () => {
        const [answers, fresh] = await Promise.all([
          held.ask(ANSWER_MS),
          client.call(host, port, { protocol, timeoutMs: ANSWER_MS }),
        ]);
        const changed = answers.filter((answer, at) => gistOf(answer) !== gistOf(first[at]));
        return [
          ...changed.map((answer) => `an open connection changed to: ${gistOf(answer)}`),
          ...(fresh.name ? [] : [`a new connection got: ${gistOf(fresh)}`]),
        ];
      });
    }
    if (protocols.includes("UDP")) await this.#stream(what, client, host, port, (sent) => sent);
  }

  /** The caller shows that something answers there. The stream would notice a gap of a few hundredths of a second. */
  async deny(what, client, host, port) {
    this.#repeat(what, async () => {
      const { name } = await client.call(host, port, { timeoutMs: SILENCE_MS });
      return name ? [`${name} answered`] : [];
    });
    await this.#stream(what, client, host, port, () => 0);
  }

  /** Requests on kept and on new connections, which must all get this status. */
  async request(what, client, options, status) {
    await expect.poll(() => client.do("request", options), { message: what }).toMatchObject({ status });
    const id = await client.do("startLoad", { ...options, pauseMs: ROUND_GAP_MS });
    let seen = {};
    this.#repeat(what, async () => {
      const earlier = seen;
      seen = await client.do("loadCounts", id);
      const others = Object.keys(seen).filter((one) => one !== String(status) && seen[one] !== earlier[one]);
      return others.map((outcome) => `a request got ${outcome}`);
    });
    this.#finishers.push(async () => {
      expect.soft(Object.keys(await client.do("stopLoad", id)), what).toEqual([String(status)]);
    });
  }

  /** Does a step, and waits until every probe has run in the state that it leaves. */
  async during(step, action) {
    this.step = step;
    const result = await action();
    const wanted = this.#loops.map(({ rounds }) => rounds + 2);
    await expect.poll(() => this.#loops.every(({ rounds }, at) => rounds >= wanted[at])).toBe(true);
    return result;
  }

  async expectNoFailure() {
    await this.stop();
    await Promise.all(this.#finishers.map((finish) => finish()));
    expect.soft([...this.failures]).toEqual([]);
  }

  async stop() {
    this.#isStopped = true;
    await Promise.all(this.#running);
  }

  #repeat(title, round) {
    const loop = { rounds: 0 };
    const run = async () => {
      for (; !this.#isStopped; loop.rounds++) {
        const { step } = this;
        const [problems] = await Promise.all([round(), pause(ROUND_GAP_MS)]);
        for (const problem of problems) this.failures.add(`${step}: ${title}: ${problem}`);
      }
    };
    this.#loops.push(loop);
    this.#running.push(run());
  }

  async #stream(what, client, host, port, answersDue) {
    const id = await client.do("stream", { host, port, everyMs: DATAGRAM_GAP_MS });
    this.#finishers.push(async () => {
      await client.do("stopStream", id);
      const { sent } = await client.do("streamCounts", id);
      expect(sent, what).toBeGreaterThan(100);
      const answered = async () => (await client.do("streamCounts", id)).answered;
      await expect
        .poll(answered, { timeout: ANSWER_MS })
        .toBe(answersDue(sent))
        .catch(async () =>
          this.failures.add(`${what}: ${await answered()} of ${sent} datagrams were answered`),
        );
    });
  }
}
