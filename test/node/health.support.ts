import { onTestFinished } from "vitest";
import { Lease, microTime } from "../../src/api/builtin.ts";
import { Node } from "../../src/api/node.ts";

/** Renews a Node's Lease, as its agent would, until `stop`. */
export async function heartbeat(world, name) {
  const spec = () => ({ leaseDurationSeconds: 2, renewTime: microTime() });
  if (!(await world.get(Lease, name))) await world.create(Lease, name, spec());
  const timer = setInterval(() => void world.edit(Lease, name, spec()).catch(() => undefined), 200);
  const stop = () => clearInterval(timer);
  onTestFinished(stop);
  await world.expectCondition(Node, name, "Heartbeat", true, /renews/);
  return stop;
}
