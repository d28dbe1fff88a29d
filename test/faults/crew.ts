import { mkdtempSync } from "node:fs";
import { basename } from "node:path";
import { launchOperator } from "../../src/lab/operator.ts";
import { pollUntil } from "../../src/util/async.ts";
import { writeKubeconfig } from "../support/accounts.ts";
import { TestOperator } from "../support/operator.ts";
import { FaultProxy } from "../support/proxy.ts";

/** Few IDs, so that they are used again, and a grace period that a lagging watch can outlast. */
export const SETTINGS = { minVni: 200, maxVni: 207, gcGracePeriodMs: 500 };
const FLAGS = [
  `--min-vni=${SETTINGS.minVni}`,
  `--max-vni=${SETTINGS.maxVni}`,
  `--gc-grace-period=${SETTINGS.gcGracePeriodMs}ms`,
  "--namespace=default",
  "--leader-elect",
  "--leader-election-lease-duration=2s",
  "--leader-election-renew-deadline=1900ms",
  "--leader-election-retry-period=100ms",
];

export const isWrite = ({ method, resource }) =>
  method !== "GET" && !["selfsubjectaccessreviews", "leases", "events"].includes(resource);

/** The operators of one trial, each behind a proxy of its own. */
export class Crew {
  /** Those that run now. */
  members = [];
  writes = 0;
  /** Applies to every request of every operator. */
  weather = () => undefined;
  #everyone = [];
  #cluster;
  #access;
  #dismissed = false;

  constructor(cluster, access) {
    this.#cluster = cluster;
    this.#access = access;
  }

  /** An operator in this process, with no election. `controllers` may stand in for the real ones. */
  async hire(controllers) {
    const proxy = await this.#newProxy();
    const options = { proxy, namespace: "default", controllers: controllers?.(SETTINGS), ...SETTINGS };
    const operator = new TestOperator(options);
    const halt = () => Promise.race([operator.stop(), operator.manager.runtime.client.transport.close()]);
    const whenIdle = () => pollUntil("the operator to be idle", async () => operator.manager.idle);
    const successor = () => this.hire(controllers);
    return this.#enrol({ proxy, halt, whenIdle, successor, logs: () => operator.logs });
  }

  /** The built command, with leader election. Like a Pod, it starts again when it ends. */
  async hireProcess() {
    const proxy = await this.#newProxy();
    const cluster = this.#cluster;
    const dir = mkdtempSync(cluster.path("operator-"));
    const kubeconfig = writeKubeconfig(proxy.access, { token: this.#access.user.token }, {}, dir);
    const launch = cluster.launch.bind(cluster);
    const { daemon } = await launchOperator({ kubeconfig, launch }, FLAGS, basename(dir));
    const logs = () =>
      daemon.log.split("\n").flatMap((line) => (/^\{.*\}$/.test(line) ? JSON.parse(line) : []));
    const member = this.#enrol({
      proxy,
      daemon,
      logs,
      halt: () => daemon.stop(),
      successor: () => this.hireProcess(),
    });
    void daemon.exited.then(() => this.replace(member));
    return member;
  }

  leads({ logs }) {
    return logs().some(({ msg }) => msg === "started");
  }

  whenLed() {
    return pollUntil("an operator to lead", async () => this.members.findLast((one) => this.leads(one)));
  }

  /** That write lands, its reply is lost, and no later request gets through. Then a successor starts. */
  killAfter(member, writes) {
    member.writesLeft ??= writes;
  }

  /** No more faults. */
  calm() {
    this.weather = () => undefined;
    for (const member of this.members) if (member.writesLeft > 0) member.writesLeft = undefined;
  }

  async replace(member) {
    if (!this.members.includes(member)) return;
    await this.retire(member);
    if (!this.#dismissed) await member.successor();
  }

  /** Logged errors that only a bug can cause. */
  bugs() {
    const lines = this.#everyone.flatMap(({ logs }) => logs());
    return lines.filter(({ stack, view }) => stack || view).map((line) => `bug: ${JSON.stringify(line)}`);
  }

  async dismiss() {
    this.#dismissed = true;
    await Promise.all(this.members.map((member) => this.retire(member)));
  }

  async retire(member) {
    this.members = this.members.filter((other) => other !== member);
    await member.halt();
    member.proxy.stop();
  }

  #enrol(member) {
    this.members.push(member);
    this.#everyone.push(member);
    member.proxy.intercept((request) => this.#judge(member, request));
    if (this.#dismissed) void this.retire(member);
    return member;
  }

  #judge(member, request) {
    if (member.writesLeft === 0) return new Promise(() => undefined);
    if (!isWrite(request)) return this.weather(request);
    this.writes++;
    if (member.writesLeft === undefined || --member.writesLeft > 0) return this.weather(request);
    void request.ended.then(() => this.replace(member));
    return { dropReply: true };
  }

  #newProxy() {
    return new FaultProxy(this.#access).start();
  }
}
