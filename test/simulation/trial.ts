import { Namespace } from "../../src/api/builtin.ts";
import { IP } from "../../src/api/ip.ts";
import { IPAddress } from "../../src/api/ip-address.ts";
import { NetworkClass } from "../../src/api/network-class.ts";
import { idOfBlock, NetworkInterface } from "../../src/api/network-interface.ts";
import { Client } from "../../src/kube/client.ts";
import { pause, pollUntil } from "../../src/util/async.ts";
import { isLive, titleOf } from "../faults/history.ts";
import { Trial } from "../faults/trial.ts";
import { NAMESPACES } from "../support/memory/registry.ts";
import { invalidWrites } from "../support/memory/schema.ts";
import { RecordingServer } from "./api-server.ts";
import { SimulatedCloud } from "./aws/cloud.ts";
import { awsSeconds } from "./aws/timing.ts";
import { Connection } from "./connection.ts";
import { SimulatedCrew } from "./crew.ts";
import { Scheduler } from "./scheduler.ts";
import { KIND_BY_NAME } from "./story.ts";

/**
 * Plays a story, and says which promises were broken. `transcript` has all that the servers were asked, and their answers.
 * `controllers` may stand in for the real ones.
 */
export async function simulate(story, { controllers, patienceMs } = {}) {
  const scheduler = new Scheduler(story.seed);
  const transcript = [];
  const record = (entry) => transcript.push(Object.assign(entry, { at: scheduler.now }));
  const cloud = new SimulatedCloud(scheduler, record);
  if (story.steps.some(({ kind }) => kind === "NetworkClass")) await cloud.plugIn();
  try {
    const result = await scheduler.run(() => {
      const server = new RecordingServer(record);
      const crew = new SimulatedCrew(scheduler, server, controllers);
      cloud.serve(crew, server.history.state);
      const trial = new SimulatedTrial(scheduler, server, crew, cloud);
      trial.patienceMs = patienceMs ?? trial.patienceMs;
      return trial.tell(story);
    });
    return { ...result, transcript };
  } catch (error) {
    return { problems: [`the trial broke off: ${error.stack}`], changes: [], transcript };
  } finally {
    cloud.unplug();
  }
}

const nth = (all, position) => all[position % all.length];

class SimulatedTrial extends Trial {
  #scheduler;
  #server;
  #cloud;

  constructor(scheduler, server, crew, cloud) {
    const client = new Client(new Connection(scheduler, scheduler.world, server));
    super({ history: server.history, client, crew });
    this.#scheduler = scheduler;
    this.#server = server;
    this.#cloud = cloud;
    // The provider may look for a lost create for a minute, and then back off for another.
    // It keeps trying for five minutes if a client token gives it a resource that an earlier operator deleted.
    if (cloud.isInUse) Object.assign(this, { stillMs: awsSeconds(130), stillTries: 6 });
  }

  async tell({ operators, isElected, weather, steps }) {
    const { crew } = this;
    const { problems, changes } = await this.judge(async () => {
      for (let count = 0; count < operators; count++) crew.hire({ isElected });
      crew.weather = weather;
      for (const step of steps) {
        await this.#take({ ...step, kind: KIND_BY_NAME.get(step.kind) });
        if (step.thenMs) await pause(step.thenMs);
      }
      crew.calm();
      const thawsAt = Math.max(
        ...crew.members.map(({ process }) => process.frozenUntil),
        this.#server.downUntil,
      );
      await pause(thawsAt - this.#scheduler.now);
      // While the Lease of a dead leader runs out, nothing is written either.
      await pollUntil("an operator to lead", async () =>
        crew.members.some(({ manager }) => manager?.isLeading),
      );
      return this.restDeeply();
    });
    const left = this.#server.storage.all().map(([, object]) => object);
    const invalid = invalidWrites(this.#server.storage).map((problem) => `invalid: ${problem}`);
    return { problems: [...this.#cloud.violations, ...problems, ...invalid], changes, left };
  }

  unfinished() {
    const stuck = this.#server.storage.list(NAMESPACES).filter((one) => !isLive(one));
    const { state } = this.history;
    const isDue = ({ spec: { transferTo, claimRef, usedBy } }) =>
      transferTo &&
      !usedBy &&
      !state.find(IP, claimRef.namespace, claimRef.name) &&
      this.#server.storage.get(NAMESPACES, transferTo.namespace);
    return [
      ...super.unfinished(),
      ...state
        .get(IPAddress)
        .filter(isDue)
        .map((claim) => `${titleOf(claim)} has not been transferred`),
      ...stuck.map((one) => `${titleOf(one)} is still being deleted`),
      ...this.#cloud.unfinished(),
    ];
  }

  /** In two rounds, since deleting a limit may let an IP take an address, and retain it. */
  async empty() {
    const { state } = this.history;
    const retains = [...state.get(IP), ...state.get(IPAddress)].some(
      ({ spec }) => spec.reclaimPolicy === "Retain",
    );
    // Without its class, nothing would release a retained Elastic IP.
    await this.deleteAll((kind) => !(retains && kind === NetworkClass));
    await this.rest(() => state.get(IP).map(titleOf), 100);
    await this.deleteAll((kind) => kind === IPAddress);
    await this.rest(() => state.get(IPAddress).map(titleOf), 100);
    return super.empty();
  }

  leftovers() {
    return [...super.leftovers(), ...this.#cloud.leftovers()];
  }

  #take(step) {
    const { members } = this.crew;
    const member = nth(members, step.operator);
    switch (step.action) {
      case "wait":
        return undefined;
      case "kill":
        return void (member.writesLeft ??= step.writes);
      case "freeze":
        return this.#scheduler.freeze(
          (members.find((one) => one.isElected && one.manager?.isLeading) ?? member).process,
          step.ms,
        );
      case "lag":
        return member.connection.holdWatches(step.resources, step.ms);
      case "cut":
        return member.connection.cutWatches();
      case "outage":
        this.#server.downUntil = this.#scheduler.now + step.ms;
        return void members.map(({ connection }) => connection.cutWatches());
      // Only for stories by hand, since it cannot be saved.
      case "await":
        return pollUntil("the story's condition", async () => step.holds(this.history.state), {
          intervalMs: 1,
        });
      case "transfer":
        return this.#transfer(step);
      case "demand":
        return this.#demand(step);
      default:
        return step.kind === Namespace && step.action === "apply"
          ? this.send(() => this.client.create(Namespace, { metadata: step.metadata }))
          : this.perform(step);
    }
  }

  /** As the how-to has an administrator do it. */
  async #transfer({ position, to, deletesHolder }) {
    const claim = nth(this.history.state.get(IPAddress), position);
    if (!claim) return;
    await this.send(() => this.client.patch(IPAddress, claim.metadata, { spec: { transferTo: to } }));
    if (deletesHolder) await this.remove(IP, claim.spec.claimRef);
  }

  /** Stands in for an agent, which asks for port blocks and reports those beyond its need as idle. */
  async #demand({ position, wanted }) {
    const served = this.history.state
      .get(NetworkInterface)
      .filter(({ spec, status }) => spec.nodeRef && status.nat);
    const nic = nth(served, position);
    if (!nic) return;
    const portBlocks = [{ family: "IPv4", wanted, idle: nic.status.nat.slice(wanted).map(idOfBlock) }];
    const attachment = { node: nic.spec.nodeRef.name, netns: "none", mtu: 1400, digest: "none", portBlocks };
    await this.send(() => this.client.updateStatus(NetworkInterface, nic, { ...nic.status, attachment }));
  }
}
