import { randomBytes } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bringUp } from "../../agent/linux/links.ts";
import { HOST, Netns } from "../../agent/linux/netns.ts";
import { Pod } from "../../api/workloads.ts";
import { type Client, objectPath } from "../../kube/client.ts";
import type { EventRecorder } from "../../kube/events.ts";
import { pause, pollUntil, whenAborted } from "../../util/async.ts";
import { messageOf } from "../../util/errors.ts";
import type { Logger } from "../../util/log.ts";
import { Attachment, type CniFolders } from "./cni.ts";
import { Container } from "./container.ts";
import { commandOf, type Images, programOf } from "./images.ts";
import { Inputs } from "./inputs.ts";
import { resolvConf } from "./resolver.ts";
import { baseEnvironment, type Mount, rootFlags } from "./root.ts";
import { type ContainerSpec, type LabPod, labPod } from "./spec.ts";
import { type Progress, statusOf } from "./status.ts";

export interface Kubelet extends CniFolders {
  client: Client;
  events: EventRecorder;
  log: Logger;
  address: string;
  /** Holds a folder for each Pod, with its volumes and its containers' logs. */
  podsDir: string;
  /** Stands for the node's /run/netloom. */
  stateDir: string;
  images: Images;
  clusterDns?: string;
}

const RETRY_MS = 1000;
const REFRESH_MS = 5000;

/** Takes one Pod from its first sandbox to its removal. */
export class PodRunner {
  readonly #kubelet: Kubelet;
  readonly #dir: string;
  readonly #inputs: Inputs;
  readonly #containers = new Map<string, Container>();
  readonly #progress: Progress = { phase: "Pending", ips: [], containers: this.#containers };
  readonly #ending = new AbortController();
  readonly #wake: () => void;
  #object: Pod;
  #pod: LabPod;
  #sandbox?: { netns: Netns; attachment: Attachment };
  #reported = "";
  #isRemoved = false;

  /** It calls `wake` when it has something to report. */
  constructor(kubelet: Kubelet, object: Pod, wake: () => void) {
    this.#kubelet = kubelet;
    this.#object = object;
    this.#pod = labPod.parse(object);
    const { namespace, name, uid } = object.metadata;
    this.#dir = join(kubelet.podsDir, `${namespace}_${name}_${uid}`);
    this.#inputs = new Inputs(kubelet.client.transport, this.#pod, kubelet.address);
    this.#wake = wake;
  }

  /** Without an object, it was removed by force. */
  update(object: Pod | undefined): void {
    this.#object = object ?? this.#object;
    this.#pod = labPod.parse(this.#object);
    if (!object || object.metadata.deletionTimestamp) this.#ending.abort();
  }

  container(name: string): Container | undefined {
    return this.#containers.get(name);
  }

  async run(): Promise<void> {
    const ended = whenAborted(this.#ending.signal);
    await this.#keepTrying("FailedMount", () => this.#fillVolumes());
    await this.#keepTrying("FailedCreatePodSandBox", () => this.#makeSandbox());
    await this.#keepTrying("Failed", () => this.#prepareContainers());
    const refresh = setInterval(() => void this.#fillVolumes(true).catch(() => undefined), REFRESH_MS);
    await Promise.race([this.#runContainers(), ended]);
    clearInterval(refresh);

    const graceMs = Math.max(this.#pod.metadata.deletionGracePeriodSeconds ?? 0, 1) * 1000;
    await Promise.all([...this.#containers.values()].map((container) => container.stop(graceMs)));
    await this.#removeSandbox();
    const isClean = this.#pod.spec.containers.every(({ name }) => this.#containers.get(name)?.exitCode === 0);
    this.#progress.phase = isClean ? "Succeeded" : "Failed";
    this.#wake();

    await ended;
    rmSync(this.#dir, { recursive: true, force: true });
    this.#isRemoved = true;
    this.#wake();
  }

  /** Tells the API server how it stands, and in the end that nothing is left of it. */
  async report(): Promise<void> {
    const isRemoved = this.#isRemoved;
    await this.#reportStatus();
    if (isRemoved) await this.#confirmDeletion();
  }

  async #confirmDeletion(): Promise<void> {
    const { metadata } = this.#object;
    const body = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } };
    await this.#kubelet.client.transport.request({ method: "DELETE", path: objectPath(Pod, metadata), body });
  }

  async #keepTrying(reason: string, step: () => Promise<void>): Promise<void> {
    const { signal } = this.#ending;
    while (!signal.aborted) {
      try {
        return await step();
      } catch (error) {
        this.#kubelet.events.record("kubelet", this.#object, {
          type: "Warning",
          reason,
          note: messageOf(error),
        });
        await pause(RETRY_MS, signal);
      }
    }
  }

  async #fillVolumes(onlyChanging = false): Promise<void> {
    const volumes = this.#pod.spec.volumes.filter(
      ({ configMap, secret }) => !onlyChanging || configMap || secret,
    );
    await Promise.all(volumes.map((volume) => this.#inputs.fill(this.#volumeDir(volume.name), volume)));
  }

  /** The DNS filter's is the only hostPath that the lab has. */
  #volumeDir(name: string): string {
    const { hostPath } = this.#pod.spec.volumes.find((volume) => volume.name === name) ?? {};
    if (!hostPath) return join(this.#dir, "volumes", name);
    if (hostPath.path !== "/run/netloom/dns")
      throw new Error(`volume ${name} cannot be a hostPath in the lab`);
    return join(this.#kubelet.stateDir, "dns");
  }

  async #makeSandbox(): Promise<void> {
    if (this.#pod.spec.hostNetwork) {
      this.#progress.ips = [this.#kubelet.address];
      return;
    }
    await this.#removeSandbox();
    const name = `cni-${randomBytes(8).toString("hex")}`;
    const attachment = new Attachment(this.#kubelet, this.#pod.metadata, name, process.env);
    const netns = new Netns(name);
    netns.create();
    this.#sandbox = { netns, attachment };
    await bringUp(netns, ["lo"]);
    // Only these are the Pod's own.
    const sysctls = this.#pod.spec.securityContext.sysctls.filter((one) => one.name.startsWith("net."));
    netns.sysctl(Object.fromEntries(sysctls.map((one) => [one.name.replaceAll(".", "/"), one.value])));
    this.#progress.ips = await attachment.add();
  }

  async #removeSandbox(): Promise<void> {
    if (!this.#sandbox) return;
    const { netns, attachment } = this.#sandbox;
    this.#sandbox = undefined;
    await attachment
      .del()
      .catch((error: unknown) => this.#kubelet.log.error({ error: messageOf(error) }, "DEL failed"));
    netns.remove();
  }

  async #prepareContainers(): Promise<void> {
    const { metadata, spec } = this.#pod;
    const [host = ""] = this.#progress.ips;
    this.#inputs.podIPs = this.#progress.ips;
    const resolver = this.#writeResolver();
    for (const one of [...spec.initContainers, ...spec.containers]) {
      const program = programOf(one.image, this.#kubelet.images);
      const command = commandOf(one.command, program);
      if (command.length === 0)
        throw new Error(`the lab has no image ${one.image}, so container ${one.name} needs a command`);
      const env = {
        ...baseEnvironment(process.env),
        HOSTNAME: metadata.name,
        ...(await this.#inputs.environment(one)),
      };
      const flags = [
        ...this.#mountsOf(one, program ? [program, ...resolver] : resolver),
        "--chdir",
        one.workingDir,
      ];
      const room = {
        netns: this.#sandbox?.netns ?? HOST,
        flags,
        env,
        logPath: join(this.#dir, `${one.name}.log`),
      };
      this.#containers.set(one.name, new Container({ spec: { ...one, command }, room, host }, this.#wake));
    }
  }

  #writeResolver(): Mount[] {
    const { clusterDns } = this.#kubelet;
    if (!clusterDns) return [];
    const source = join(this.#dir, "resolv.conf");
    mkdirSync(this.#dir, { recursive: true });
    writeFileSync(source, resolvConf(this.#pod.metadata.namespace, this.#pod.spec, clusterDns));
    return [{ source, target: "/etc/resolv.conf" }];
  }

  #mountsOf({ name, volumeMounts, securityContext }: ContainerSpec, files: readonly Mount[]): string[] {
    const scratch = { source: join(this.#dir, "tmp", name), target: "/tmp" };
    mkdirSync(scratch.source, { recursive: true });
    const mounts = volumeMounts.map(({ mountPath: target, subPath, readOnly, ...volume }) => {
      return { source: join(this.#volumeDir(volume.name), subPath), target, readOnly };
    });
    return rootFlags([scratch, ...files, ...mounts], securityContext?.capabilities);
  }

  async #runContainers(): Promise<void> {
    const { initContainers, containers, restartPolicy } = this.#pod.spec;
    const { signal } = this.#ending;
    const of = (specs: ContainerSpec[]): Container[] =>
      specs.flatMap(({ name }) => this.#containers.get(name) ?? []);
    for (const init of of(initContainers)) {
      if (signal.aborted) return;
      if (init.subject.spec.restartPolicy === "Always") {
        void init.run("Always");
        await pollUntil("a sidecar", async () => init.isStarted || signal.aborted, { timeoutMs: Infinity });
      } else {
        await init.run(restartPolicy === "Never" ? "Never" : "OnFailure");
        if (init.exitCode !== 0) return;
      }
    }
    if (signal.aborted) return;
    this.#progress.phase = "Running";
    await Promise.all(of(containers).map((container) => container.run(restartPolicy)));
  }

  async #reportStatus(): Promise<void> {
    const status = statusOf(this.#pod, this.#progress, this.#kubelet.address);
    const gist = JSON.stringify(status, (key, value: unknown) =>
      key === "lastTransitionTime" ? undefined : value,
    );
    if (gist === this.#reported) return;
    this.#object = await this.#kubelet.client.patchStatus(Pod, this.#object, status);
    this.#pod = labPod.parse(this.#object);
    this.#reported = gist;
  }
}
