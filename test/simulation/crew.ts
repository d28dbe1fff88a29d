import { Manager } from "../../src/controller/manager.ts";
import { Metrics } from "../../src/controller/metrics.ts";
import { Client } from "../../src/kube/client.ts";
import { allControllers } from "../../src/operator/controllers.ts";
import { DEFAULT_SETTINGS, LEADER_LEASE } from "../../src/operator/settings.ts";
import { pause, pollUntil } from "../../src/util/async.ts";
import { createLogger } from "../../src/util/log.ts";
import { isWrite, SETTINGS } from "../faults/crew.ts";
import { forecast } from "../faults/weather.ts";
import { AWS_SPEED } from "./aws/timing.ts";
import { Connection } from "./connection.ts";

const OPERATOR_SETTINGS = { ...DEFAULT_SETTINGS, ...SETTINGS, awsSpeed: AWS_SPEED };
const ELECTION = {
  lease: { namespace: "default", name: LEADER_LEASE },
  leaseDurationMs: 2000,
  renewDeadlineMs: 1900,
  retryPeriodMs: 300,
};
const RESTART_MS = 50;
/** Time for a new operator to list AWS, and to act on that. */
const LOOK_AROUND_MS = 1000;

/** Counting passes takes a tenth of a run, and decides nothing. */
class NoPassMetrics extends Metrics {
  forController() {
    return { added: () => undefined, started: () => () => undefined };
  }
}

/** The operators of one story, each a process of the scheduler. */
export class SimulatedCrew {
  members = [];
  writes = 0;
  /** The names of the faults that requests meet. */
  weather = [];
  #scheduler;
  #server;
  #controllers;
  #hired = 0;
  #bugs = [];

  constructor(scheduler, server, controllers = allControllers) {
    this.#scheduler = scheduler;
    this.#server = server;
    this.#controllers = controllers;
  }

  /** Like a Pod, it starts again when it ends. */
  hire({ isElected = false, seat = this.members.length } = {}) {
    const scheduler = this.#scheduler;
    const process = scheduler.newProcess(`operator-${++this.#hired}`);
    const connection = new Connection(scheduler, process, this.#server);
    const whenIdle = async () => {
      await pollUntil("the operator to be idle", async () => member.manager?.idle);
      await pause(LOOK_AROUND_MS);
    };
    const member = { process, connection, isElected, seat, whenIdle };
    connection.judge = (dice, request) => this.#judge(member, dice, request);
    this.members[seat] = member;
    scheduler.after(RESTART_MS, process, () => this.#run(member));
    return member;
  }

  /** Its timers never fire, and no reply reaches it. What it has sent still arrives. */
  kill(member) {
    if (member.process.isDead) return;
    member.process.isDead = true;
    member.connection.cutWatches();
    this.hire(member);
  }

  /** Counts a write to the API server or to AWS. Gives the function to call once that has landed. */
  countWrite(process) {
    this.writes++;
    const member = this.members.find((one) => one.process === process);
    return member?.writesLeft > 0 && --member.writesLeft === 0 ? () => this.kill(member) : undefined;
  }

  calm() {
    this.weather = [];
    for (const member of this.members) member.writesLeft = undefined;
  }

  bugs() {
    return this.#bugs;
  }

  #judge({ process }, dice, request) {
    const onServed = isWrite(request) ? this.countWrite(process) : undefined;
    return onServed ? { onServed } : forecast(dice, request, this.weather);
  }

  async #run(member) {
    const write = (line) => {
      const { stack, view } = JSON.parse(line);
      if (stack || view) this.#bugs.push(`bug: ${line.trim()}`);
    };
    member.manager = new Manager({
      client: new Client(member.connection),
      metrics: new NoPassMetrics(),
      log: createLogger({ level: "error", encoding: "json", write }),
      controllers: this.#controllers(OPERATOR_SETTINGS),
      election: member.isElected ? ELECTION : undefined,
      namespace: "default",
    });
    await member.manager.run(new AbortController().signal).catch((error) => {
      if (error.message !== "lost the leader Lease")
        this.#bugs.push(`bug: the operator ended: ${error.stack}`);
    });
    this.kill(member);
  }
}
