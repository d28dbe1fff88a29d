import { networkKeyOf } from "../../api/member.ts";
import type { Controller } from "../../controller/controller.ts";
import { task } from "../../controller/task.ts";
import { ALL, everything } from "../../kube/collection.ts";
import { Tally } from "../../kube/tally.ts";
import type { Agent } from "../context.ts";
import { hostedNetworks } from "../views.ts";

/** A router stays this long after its last user has gone, and passes on what still arrives for a moved address. */
const LINGER_MS = 2000;

/** Says which Networks need a router here: those with an interface or an Instance on this node. */
export function networksTask({ own }: Agent): Controller {
  const hostedUntil = new Map<string, number>();
  const interfaces = new Tally({ index: everything(own.Interface), groupOf: networkKeyOf });
  const instances = new Tally({ index: everything(own.Instance), groupOf: networkKeyOf });
  return task({
    name: "agent-networks",
    reads: [own.Interface, own.Instance],
    run(ctx) {
      const inUse = new Set([...interfaces.read(ctx, ALL).keys(), ...instances.read(ctx, ALL).keys()]);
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
