import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { Event, Lease } from "../api/builtin.ts";
import type { Kind } from "../api/object.ts";
import { Cache } from "../kube/cache.ts";
import type { Client } from "../kube/client.ts";
import { EventRecorder } from "../kube/events.ts";
import { type ElectionOptions, LeaderElection } from "../kube/leader.ts";
import { Watches } from "../kube/watches.ts";
import { pause, whenAborted } from "../util/async.ts";
import { unique } from "../util/collections.ts";
import { UserError } from "../util/errors.ts";
import type { Logger } from "../util/log.ts";
import { inSlices } from "../util/turns.ts";
import { Activation } from "./activation.ts";
import type { Controller } from "./controller.ts";
import type { Metrics } from "./metrics.ts";
import { allow, distinct, type Permission } from "./permissions.ts";
import { preflight } from "./preflight.ts";
import type { Runtime } from "./runtime.ts";

export interface ManagerOptions {
  /** The manager closes it when it stops. */
  client: Client;
  metrics: Metrics;
  log: Logger;
  controllers: readonly Controller[];
  /** Its own namespace, where its Leases are. */
  namespace: string;
  election?: Omit<ElectionOptions, "identity">;
  /** By default it first checks that the cluster has the CRDs and grants the permissions of its controllers. */
  skipPreflight?: boolean;
}

/** How long running passes may go on after a request to stop. */
const SHUTDOWN_GRACE_MS = 5000;

/** Runs controllers: checks the cluster, fills the cache, waits for the Lease, and stops cleanly. */
export class Manager {
  readonly runtime: Runtime;
  /** The kinds that its controllers watch once they are enabled. */
  readonly kinds: readonly Kind[];
  readonly #options: ManagerOptions;
  readonly #identity = `${hostname()}_${randomUUID()}`;
  readonly #activations: Activation[];
  readonly #finished = new AbortController();
  #notReady: string | undefined = "waiting for the API server";
  #started = false;

  constructor(options: ManagerOptions) {
    const { client, metrics, log, controllers, namespace } = options;
    this.kinds = unique(controllers.flatMap(({ watches }) => watches));
    const cache = new Cache(this.kinds, log);
    const events = new EventRecorder(client, log, this.#identity);
    this.#options = options;
    const watches = new Watches(client, cache, this.#finished.signal, namespace);
    this.runtime = { client, cache, watches, events, metrics, log, namespace, running: new Set() };
    this.#activations = controllers.map((controller) => new Activation(controller, this.runtime));
  }

  /** Nothing once the cache is full. A standby is ready too. */
  get whyNotReady(): string | undefined {
    return this.#notReady;
  }

  /** Its controllers have been started. */
  get isLeading(): boolean {
    return this.#started;
  }

  /** The controllers run, and none has a key to work on or a write to make. */
  get idle(): boolean {
    return this.#started && this.runtime.events.idle && this.#activations.every(({ idle }) => idle);
  }

  /** Reconciles every object again. */
  resync(): void {
    for (const { runner } of this.#activations) runner.resync();
  }

  /** Runs until the signal aborts. Throws if the cluster lacks something, or leadership is lost. */
  async run(signal: AbortSignal): Promise<void> {
    const { client, watches, log } = this.runtime;
    const finished = this.#finished;
    // Each watch and each wait listens to these.
    setMaxListeners(0, signal, finished.signal);
    try {
      const { controllers, skipPreflight } = this.#options;
      if (!skipPreflight) await Promise.race([this.#preflight(signal), whenAborted(signal)]);
      if (signal.aborted) return;

      this.#notReady = "filling the cache";
      for (const crds of unique(controllers.map(({ group }) => group?.crds ?? [])))
        void watches.discovery.whenServed(crds, (missing) => logMissing(log, missing));
      const synced = Promise.all(this.#activations.map((activation) => activation.watch()));
      await Promise.race([synced, whenAborted(signal)]);
      if (signal.aborted) return;

      this.#notReady = undefined;
      await this.#lead(signal, finished.signal);
    } finally {
      finished.abort();
      await client.transport.close();
    }
  }

  #preflight(signal: AbortSignal): Promise<void> {
    const { client, log, controllers, election, namespace } = this.#options;
    const permissions = (absent: readonly Kind[]): Permission[] =>
      permissionsOf(
        controllers.flatMap((one) => withoutAbsent(one, absent)),
        election !== undefined,
      );
    return preflight(client.transport, { kinds: this.kinds, permissions, namespace }, log, signal);
  }

  async #lead(signal: AbortSignal, finished: AbortSignal): Promise<void> {
    const { client, log, metrics } = this.runtime;
    const options = this.#options.election;
    if (!options) return this.#runControllers(whenAborted(signal), finished);

    const election = new LeaderElection(client, log, { ...options, identity: this.#identity });
    const leading = metrics.leading.labels({ name: options.lease.name });
    leading.set(0);
    log.info({ ...options.lease, identity: this.#identity }, "waiting to lead");
    if (!(await election.acquire(signal))) return;

    leading.set(1);
    const held = election.hold(signal).then(async () => {
      // Another process may be leading already, so even the running passes must stop writing.
      if (!signal.aborted) await client.transport.close();
    });
    await this.#runControllers(Promise.race([held, whenAborted(signal)]), finished);
    leading.set(0);
    if (!signal.aborted) throw new UserError("lost the leader Lease");
    await election.release();
  }

  async #runControllers(until: Promise<void>, finished: AbortSignal): Promise<void> {
    const { log, running } = this.runtime;
    await inSlices(this.#activations, (activation) => activation.start());
    this.#started = true;
    log.info({ controllers: this.#options.controllers.map(({ name }) => name) }, "started");

    await until;
    log.info("stopping");
    for (const activation of this.#activations) activation.stop();
    await Promise.race([Promise.all(running), pause(SHUTDOWN_GRACE_MS, finished)]);
  }
}

function logMissing(log: Logger, kinds: readonly Kind[]): void {
  const crds = kinds.map(({ plural, group }) => `${plural}.${group}`);
  log.info({ crds }, "these CRDs are not installed, so their controllers wait");
}

/** A controller needs no permission while its group lacks a CRD, and otherwise none for kinds that are absent. */
function withoutAbsent(controller: Controller, absent: readonly Kind[]): Controller[] {
  if (controller.group?.crds?.some((kind) => absent.includes(kind))) return [];
  const isNeeded = ({ group, resource }: Permission): boolean =>
    !absent.some((kind) => kind.group === group && kind.plural === resource);
  return [{ ...controller, permissions: controller.permissions.filter(isNeeded) }];
}

/** All that a manager of these controllers needs. */
export function permissionsOf(controllers: readonly Controller[], isElected: boolean): Permission[] {
  return distinct([
    ...controllers.flatMap((controller) => controller.permissions),
    ...allow(Event, ["create"]),
    ...(isElected ? allow(Lease, ["get", "create", "update"]) : []),
  ]);
}
