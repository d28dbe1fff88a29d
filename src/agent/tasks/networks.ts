import type { Instance } from "../../api/instance.ts";
import { networkKeyOf } from "../../api/member.ts";
import type { NetworkInterface } from "../../api/network-interface.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import type { Agent } from "../context.ts";
import type { OwnKinds } from "../kinds.ts";
import { hostedNetworks } from "../views.ts";

/** A router stays this long after its last user has gone, and passes on what still arrives for a moved address. */
const LINGER_MS = 2000;

/** The keys of the Networks that have an interface or an Instance on this node. */
export function networksInUse(read: Reader<NetworkInterface | Instance>, own: OwnKinds): Set<string> {
  return new Set([
    ...read.list(everything(own.Interface), ALL, networkKeyOf),
    ...read.list(everything(own.Instance), ALL, networkKeyOf),
  ]);
}

/** Says which Networks need a router here. */
export function networksTask({ own }: Agent): Controller {
  const hostedUntil = new Map<string, number>();
  return task({
    name: "agent-networks",
    reads: [own.Interface, own.Instance],
    run(ctx) {
      const inUse = networksInUse(ctx, own);
      for (const key of inUse) hostedUntil.set(key, Number.POSITIVE_INFINITY);
      for (const [key, until] of hostedUntil) {
        if (inUse.has(key)) continue;
        const leavesAt = Math.min(until, ctx.now + LINGER_MS);
        hostedUntil.set(key, leavesAt);
        if (leavesAt <= ctx.now) hostedUntil.delete(key);
        else ctx.wakeAt(leavesAt);
      }
      ctx.publish(
        hostedNetworks,
        Array.from(hostedUntil.keys(), (key) => [key, key]),
      );
    },
  });
}
