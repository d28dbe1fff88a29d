import type { Container } from "./container.ts";
import type { ContainerSpec, LabPod } from "./spec.ts";

export interface Progress {
  phase: "Pending" | "Running" | "Succeeded" | "Failed";
  ips: string[];
  containers: ReadonlyMap<string, Container>;
}

/** The kubelet's part of a Pod's status. Conditions are merged by type, so those of others stay. */
export function statusOf(
  { spec, status }: LabPod,
  { phase, ips, containers }: Progress,
  hostIP: string,
): object {
  const shown = (type: string) => status.conditions.find((one) => one.type === type);
  const condition = (type: string, holds: boolean): object => {
    const value = holds ? "True" : "False";
    const since = shown(type)?.status === value ? shown(type)?.lastTransitionTime : undefined;
    return { type, status: value, lastTransitionTime: since ?? new Date().toISOString() };
  };
  const areReady = spec.containers.every(({ name }) => containers.get(name)?.isReady);
  const areGatesOpen = spec.readinessGates.every(
    ({ conditionType }) => shown(conditionType)?.status === "True",
  );
  const describe = (one: ContainerSpec): object => containerStatus(one, containers.get(one.name));
  return {
    phase,
    hostIP,
    // A new sandbox has new addresses, which a patch would add to the old ones.
    ...(ips.length > 0 && { podIP: ips[0], podIPs: [{ $patch: "replace" }, ...ips.map((ip) => ({ ip }))] }),
    conditions: [
      condition("Initialized", phase !== "Pending" || spec.initContainers.length === 0),
      condition("ContainersReady", areReady),
      condition("Ready", areReady && areGatesOpen),
    ],
    initContainerStatuses: spec.initContainers.map(describe),
    containerStatuses: spec.containers.map(describe),
  };
}

function containerStatus({ name, image }: ContainerSpec, container: Container | undefined): object {
  const { isReady = false, isStarted = false, restartCount = 0, exitCode } = container ?? {};
  const ended = exitCode !== undefined && {
    terminated: { exitCode, reason: exitCode === 0 ? "Completed" : "Error" },
  };
  const state = container?.isRunning
    ? { running: {} }
    : ended || { waiting: { reason: "ContainerCreating" } };
  return { name, image, imageID: "", ready: isReady, started: isStarted, restartCount, state };
}
