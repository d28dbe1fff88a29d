import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { enter } from "../../../src/lab/sandbox.ts";
import { familyOfText } from "../../../src/util/ip/address.ts";
import { Program } from "./program.ts";

const PROGRAM = fileURLToPath(new URL("host-program.mjs", import.meta.url));

/** How long silence must last to count as a dropped packet. Every such check has a control that does get through. */
const SILENCE_MS = 300;

/** Whatever sits in one network namespace of the lab: a workload, a node or the outside host. */
export class Host {
  #sandbox;
  #program;

  constructor(sandbox, netns, name, status = {}) {
    Object.assign(this, { netns, name, status });
    [this.v4, this.v6] = ["IPv4", "IPv6"].map((family) =>
      status.ips?.find((ip) => familyOfText(ip) === family),
    );
    this.#sandbox = sandbox;
  }

  /** Runs a command of host-program.mjs. */
  do(command, ...args) {
    this.#program ??= new Program(this.#sandbox, this.netns, [PROGRAM, this.name]);
    return this.#program.do(command, ...args);
  }

  run(...command) {
    return this.#sandbox.run(this.netns, command);
  }

  ip(...commands) {
    return this.#sandbox.ip(this.netns, commands);
  }

  /** Answers TCP and UDP on these ports with its name and what it saw. */
  async serve(...ports) {
    await this.do("serve", ports);
    return this;
  }

  call(host, port, options = {}) {
    return this.do("call", { host, port, timeoutMs: 3000, ...options });
  }

  /** Waits until a call is answered like this, and returns the answer. */
  async reaches(host, port, expected = {}, options = {}) {
    let answer;
    const message = `${this.name} calls ${host} port ${port} ${JSON.stringify(options)}`;
    await expect
      .poll(async () => (answer = await this.call(host, port, { timeoutMs: 500, ...options })), {
        message,
        timeout: 15_000,
      })
      .toMatchObject({ name: expect.any(String), ...expected });
    return answer;
  }

  /** The same over TCP and UDP. */
  async reachesBoth(host, port, expected, options) {
    for (const protocol of ["TCP", "UDP"]) await this.reaches(host, port, expected, { protocol, ...options });
  }

  async answerers(host, port, options) {
    const attempts = ["TCP", "UDP"].map((protocol) =>
      this.call(host, port, { protocol, timeoutMs: SILENCE_MS, ...options }),
    );
    return (await Promise.all(attempts)).flatMap(({ name }) => name ?? []);
  }

  async cannotReach(host, port, options) {
    expect(await this.answerers(host, port, options), `${this.name} calls ${host} port ${port}`).toEqual([]);
  }

  async losesReach(host, port) {
    await expect
      .poll(() => this.answerers(host, port), { message: `${this.name} calls ${host}` })
      .toEqual([]);
  }

  /** What ping prints, whether or not it got an answer. */
  ping(host, ...flags) {
    const [program, args] = enter(this.#sandbox.handle, this.netns, [
      "ping",
      "-n",
      "-c1",
      "-W1",
      ...flags,
      host,
    ]);
    const child = spawn(program, args, { env: this.#sandbox.env });
    return Promise.all([text(child.stdout), text(child.stderr)]).then((parts) => parts.join(""));
  }

  async pings(host, ...flags) {
    await expect.poll(() => this.ping(host, ...flags), { timeout: 15_000 }).toMatch(/ 1 received/);
  }

  /** Opens flows that stay open. `ask` gives each one's next answer. */
  async hold(host, port, count, protocol = "TCP") {
    const ids = await Promise.all(
      Array.from({ length: count }, () => this.do("open", { host, port, protocol })),
    );
    const ask = (timeoutMs = 3000) => Promise.all(ids.map((id) => this.do("ask", id, { timeoutMs })));
    const names = async (timeoutMs) => (await ask(timeoutMs)).map(({ name }) => name);
    return {
      ids,
      ask,
      names,
      silent: async () => (await names(SILENCE_MS)).every((name) => name === undefined),
    };
  }

  /** Sends a datagram every 5 ms. `stop` gives the number sent. */
  async stream(host, port) {
    const id = await this.do("stream", { host, port });
    const counts = () => this.do("streamCounts", id);
    const sendsMore = async (more = 20) => {
      const { sent } = await counts();
      await expect.poll(async () => (await counts()).sent).toBeGreaterThan(sent + more);
    };
    const stop = async () => {
      await sendsMore();
      await this.do("stopStream", id);
      return (await counts()).sent;
    };
    const expectNoLoss = async () => {
      const sent = await stop();
      await expect.poll(counts, { timeout: 3000 }).toEqual({ sent, answered: sent });
    };
    await sendsMore();
    return { counts, sendsMore, stop, expectNoLoss };
  }

  close() {
    this.#program?.close();
  }
}
