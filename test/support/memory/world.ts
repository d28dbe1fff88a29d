import { expect } from "vitest";
import { Client } from "../../../src/kube/client.ts";
import { test as base, runTest, World } from "../world.ts";
import { FakeClock } from "./clock.ts";
import { pollOn } from "./poll.ts";
import { invalidWrites } from "./schema.ts";
import { MemoryServer } from "./server.ts";
import { MemoryTransport } from "./transport.ts";

/** A `World` with an in-memory API server of its own. It has no kubectl and no fault proxy. */
export class MemoryWorld extends World {
  constructor(server = new MemoryServer()) {
    super(null, new MemoryTransport(server));
    this.server = server;
  }

  startOperator(options) {
    return super.startOperator({ client: new Client(new MemoryTransport(this.server)), ...options });
  }

  /** Starts an operator, and resolves with its transport, whose watches a test can hold. */
  async startLaggingOperator() {
    const transport = new MemoryTransport(this.server);
    this.startOperator({ client: new Client(transport) });
    await this.settle();
    return transport;
  }

  async checkInvariants() {
    await super.checkInvariants();
    expect(invalidWrites(this.server.storage), "writes that a real API server would refuse").toEqual([]);
  }

  async close() {
    await super.close({ isEmpty: true });
    this.server.stop();
  }
}

export const test = base.extend({
  /** Time stands still, except while the test waits in `expect.poll` or calls `clock.advance`. */
  clock: async ({}, use) => {
    const clock = new FakeClock();
    const restorePoll = pollOn(clock);
    try {
      await use(clock);
    } finally {
      restorePoll();
      clock.restore();
    }
  },
  bare: ({ task, clock: _clock }, use) => runTest(new MemoryWorld(), task, use),
});
