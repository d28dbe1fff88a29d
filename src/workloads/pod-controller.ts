import { annotationOf, NETWORK } from "../api/annotations.ts";
import { Network } from "../api/network.ts";
import { joinedPodOf, NetworkInterface } from "../api/network-interface.ts";
import { isTerminating, keyNear, keyOf } from "../api/object.ts";
import { CachedPod, type Pod } from "../api/workloads.ts";
import { controller } from "../controller/controller.ts";
import { allow } from "../controller/permissions.ts";
import { type Verdict, waiting } from "../controller/verdict.ts";
import { blame } from "./blame.ts";
import { hasEnded, interfaceNameOf, planPod } from "./pod-plan.ts";
import { gateChange } from "./readiness-gate.ts";

/** A Pod that joined has its attachment before it runs, but the two come through different watches. */
const ATTACHED_WITHIN_MS = 10_000;

const NOT_JOINED = waiting(
  "NotJoined",
  "runs outside its Network: it started before its annotation, or before its node had the CNI plugin; delete the Pod",
);

/** Gives each annotated Pod an interface, keeps that in step with it, and opens its readiness gate. */
export const podController = controller(CachedPod, {
  name: "pod",
  reads: [Network],
  writes: [NetworkInterface],
  permissions: allow(CachedPod, ["patch"], "status"),
  only: (pod) => pod.metadata.annotations !== undefined && !hasEnded(pod),
  memory: (): { outsideSince?: number } => ({}),
  async reconcile(pod, ctx, memory) {
    const nic = ctx.get(NetworkInterface, keyNear(pod, interfaceNameOf(pod)));
    const networkKey = keyNear(pod, annotationOf(pod, NETWORK) ?? "");
    const network = ctx.get(Network, networkKey, ({ spec }) => spec);
    const { create, update, replace, problems } = planPod(pod, nic, network);
    if (create) await ctx.create(NetworkInterface, create);
    if (update) await ctx.update(NetworkInterface, update);
    if (replace) {
      await ctx.verify(CachedPod, keyOf(pod));
      await ctx.delete(NetworkInterface, replace);
    }

    memory.outsideSince = runsOutside(pod, nic) ? (memory.outsideSince ?? ctx.now) : undefined;
    const overdueAt = (memory.outsideSince ?? Number.POSITIVE_INFINITY) + ATTACHED_WITHIN_MS;
    if (ctx.now < overdueAt) ctx.wakeAt(overdueAt);
    const all: Verdict[] = [...problems, ...blame(pod, nic), ...(ctx.now < overdueAt ? [] : [NOT_JOINED])];
    for (const problem of all) ctx.warn(problem);

    const gate = gateChange(pod, nic, all[0], ctx.now);
    if (gate && !isTerminating(pod)) await ctx.patchStatus(CachedPod, pod, { conditions: [gate] });
  },
});

function runsOutside({ status }: Pod, nic: NetworkInterface | undefined): boolean {
  return status?.phase === "Running" && nic?.status.ips !== undefined && !joinedPodOf(nic);
}
