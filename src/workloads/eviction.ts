import { LRUCache } from "lru-cache";
import { joinedPodOf, NetworkInterface } from "../api/network-interface.ts";
import { Node } from "../api/node.ts";
import { isTerminating, keyOf } from "../api/object.ts";
import { conditionOf } from "../api/schema/status.ts";
import { CachedPod, type Pod } from "../api/workloads.ts";
import { controllerOf } from "../controller/children.ts";
import { waiting } from "../controller/condition-result.ts";
import { type Controller, controller } from "../controller/controller.ts";
import { counter } from "../controller/metrics.ts";
import { allow } from "../controller/permissions.ts";
import { guardStatusOf, hasStopped } from "./guard.ts";
import { asksForNetwork, interfaceKeyOf } from "./pod-plan.ts";

/** A Pod that joined has its attachment before it runs, but the two come through different watches. */
const ATTACHED_WITHIN_MS = 5000;
/** An interface that is being replaced, or whose status was lost, has no address for a while. */
const ADDRESSED_WITHIN_MS = 60_000;
/** A stopped Pod does no harm, and its replacement may well meet the same node. */
const BACKOFF_MS = 60_000;
const GRACE_SECONDS = 1;

export interface Escape {
  /** `stopped`: its guard ran, and nothing else. `running`: it has no guard, so its own containers run. */
  state: "stopped" | "running";
  /** How long that must last to be believed. */
  afterMs: number;
}

const MESSAGES: Record<Escape["state"], string> = {
  stopped: "was stopped before it ran outside its Network, and is deleted",
  running: "runs outside its Network, and is deleted",
};

const evictions = counter(
  "netloom_pod_evictions_total",
  "Pods deleted because their node started them outside their Network.",
  ["state"],
);

const agentOf = (node: Node): { isUp: boolean } => ({
  isUp: conditionOf(node, "Heartbeat")?.status === "True",
});

/** `agent` is that of the Netloom Node that the Pod is on, if there is such a Node. */
export function escapeOf(pod: Pod, nic?: NetworkInterface, agent?: { isUp: boolean }): Escape | undefined {
  const guard = guardStatusOf(pod);
  if (guard) return hasStopped(guard) ? { state: "stopped", afterMs: 0 } : undefined;
  if (pod.status?.phase !== "Running" || (nic && joinedPodOf(nic))) return undefined;
  // Status can be lost, so a missing attachment counts only where an agent would have written it back.
  if (agent && !agent.isUp) return undefined;
  return { state: "running", afterMs: !agent || nic?.status.ips ? ATTACHED_WITHIN_MS : ADDRESSED_WITHIN_MS };
}

/** Deletes a Pod that its node started outside its Network. Only a new Pod gets another call of the plugin. */
export function evictionController(): Controller {
  const lastByOwner = new LRUCache<string, number>({ max: 4096, ttl: BACKOFF_MS });
  return controller(CachedPod, {
    name: "pod-eviction",
    reads: [NetworkInterface, Node],
    permissions: allow(CachedPod, ["delete"]),
    only: (pod) => asksForNetwork(pod) && pod.spec.nodeName !== undefined,
    memory: (): { dueAt?: number; afterMs?: number; isEvicted?: boolean } => ({}),
    setup({ metrics }) {
      for (const state of Object.keys(MESSAGES)) evictions(metrics).inc({ state }, 0);
    },
    async reconcile(pod, ctx, memory) {
      const nicKey = interfaceKeyOf(pod);
      const { nodeName = "" } = pod.spec;
      const { state, afterMs } =
        (guardStatusOf(pod)
          ? escapeOf(pod)
          : escapeOf(pod, ctx.get(NetworkInterface, nicKey), ctx.get(Node, nodeName, agentOf))) ?? {};
      if (afterMs !== memory.afterMs) Object.assign(memory, { afterMs, dueAt: ctx.now + (afterMs ?? 0) });
      if (!state || memory.isEvicted || (state === "stopped" && isTerminating(pod))) return;

      const owner = controllerOf(pod)?.uid ?? pod.metadata.uid;
      const last = lastByOwner.get(owner);
      // Its time of creation is in whole seconds.
      const isReplacement = last !== undefined && Date.parse(pod.metadata.creationTimestamp) + 1000 > last;
      const dueAt = state === "stopped" && isReplacement ? last + BACKOFF_MS : (memory.dueAt ?? 0);
      if (ctx.now < dueAt) return ctx.wakeAt(dueAt);

      await ctx.confirm((read) => {
        if (state === "running") read.get(NetworkInterface, nicKey);
        read.get(CachedPod, keyOf(pod));
      });
      const advice = `the runtime of ${nodeName} did not call the CNI plugin; see the Node's condition PodsCanJoin`;
      ctx.warn(waiting("NotJoined", `${MESSAGES[state]}: ${advice}`));
      // Not through the Eviction API, where a disruption budget could keep it running.
      await ctx.evict(CachedPod, pod, GRACE_SECONDS);
      memory.isEvicted = true;
      lastByOwner.set(owner, ctx.now);
      evictions(ctx.metrics).inc({ state });
    },
  });
}
