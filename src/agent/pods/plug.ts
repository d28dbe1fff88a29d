import { annotationOf, POD_UID } from "../../api/annotations.ts";
import type { NetworkInterface } from "../../api/network-interface.ts";
import { conditionOf } from "../../api/schema/status.ts";
import type { NetworkObjects } from "../desired/objects.ts";
import type { Desired } from "../desired/router.ts";
import type { Workload } from "../state.ts";
import type { Sandbox } from "./sandboxes.ts";

/** How far a Pod has come into a Network. */
export interface Plug {
  workload: Workload;
  /** A policy that selects it and is not whole on this node yet. */
  awaitedPolicy?: string;
}

export function plugOf(
  sandbox: Sandbox,
  { policies }: NetworkObjects,
  { router, enforcement }: Desired,
): Plug | undefined {
  const workload = router.workloads.find((one) => one.sandbox === sandbox);
  if (!workload) return undefined;
  const inForce = enforcement.get(workload.name);
  const awaited = policies.find(
    ({ metadata: { uid, generation } }) => inForce?.has(uid) && inForce.get(uid)?.generation !== generation,
  );
  return { workload, awaitedPolicy: awaited?.metadata.name };
}

/** For the runtime's error, which the kubelet shows as an Event of the Pod. */
export function whyUnplugged(
  sandbox: Sandbox,
  nic: NetworkInterface | undefined,
  plug: Plug | undefined,
): string {
  const title = `NetworkInterface ${sandbox.nic}`;
  if (plug) return `NetworkPolicy ${plug.awaitedPolicy} is not in force on this node yet; see its status`;
  if (!nic || annotationOf(nic, POD_UID) !== sandbox.podUid)
    return `${title} is not made for this Pod yet; see the Pod's Events, and that the operator runs`;
  const cause = conditionOf(nic, nic.status.ips ? "Programmed" : "Allocated");
  return `${title} is not ready: ${cause?.message ?? "it has no status; see that the operator runs"}`;
}
