// Netloom's own workloads, and their logs. Proxies and Runtimes are not among them: they log tenants' requests and code.

import { Deployment } from "../../api/gateway-parts.ts";
import type { Kind, KubeObject, Scope } from "../../api/object.ts";
import { Pod } from "../../api/workloads.ts";
import { objectPath } from "../../kube/client.ts";
import { inParallel } from "../../util/async.ts";
import { by } from "../../util/collections.ts";
import { counted } from "../../util/text.ts";
import { isOwnPod as servesTenant } from "../../workloads/own-pods.ts";
import type { ClusterReader } from "../reader.ts";
import type { Contents } from "./contents.ts";
import { listEvents } from "./events.ts";
import { Lister } from "./lister.ts";
import { scrub } from "./scrub.ts";
import { OWN_POD, OWN_WORKLOAD } from "./shapes.ts";

const MAX_PODS = 50;
const LOG = { lines: 2000, bytes: 2 ** 20, timeoutMs: 10_000, atOnce: 8 };
/** The chart names each container after its component. A sidecar's log is not ours to share. */
const CONTAINERS = ["operator", "flows", "agent", "dns"];

interface ContainerStatus {
  name: string;
  ready: boolean;
  restartCount: number;
}
interface RunningPod extends KubeObject {
  kind: "Pod";
  status?: Pod["status"] & { containerStatuses?: ContainerStatus[] };
}
type Container = ContainerStatus & { pod: KubeObject };

const WORKLOADS: readonly Kind[] = [Deployment, { ...Deployment, name: "DaemonSet", plural: "daemonsets" }];

export async function collectInstallation(
  reader: ClusterReader,
  contents: Contents,
  scope: Scope,
): Promise<void> {
  const lister = new Lister(reader, contents, "netloom", scope);
  for (const kind of WORKLOADS) await lister.list(kind, OWN_WORKLOAD);
  const containers: Container[] = [];
  await lister.list<RunningPod>(Pod, OWN_POD, (pod) => {
    if (servesTenant(pod)) return false;
    const statuses = pod.status?.containerStatuses ?? [];
    containers.push(
      ...statuses.filter(({ name }) => CONTAINERS.includes(name)).map((one) => ({ ...one, pod })),
    );
    return pod;
  });
  await listEvents(lister, true);
  if (containers.length === 0)
    contents.lack("logs", `found no Pod that has started in ${scope.namespace} with ${scope.labelSelector}`);

  containers.sort(
    by(
      ({ name }) => name !== "operator",
      ({ ready }) => ready,
      ({ restartCount }) => -restartCount,
    ),
  );
  const others = containers.splice(MAX_PODS);
  if (others.length > 0) contents.lack("logs", `${counted(others.length, "Pod")} left out, at the limit`);
  await inParallel(containers, (one) => collectLogs(reader, contents, one), LOG.atOnce);
}

async function collectLogs(reader: ClusterReader, contents: Contents, container: Container): Promise<void> {
  const { pod, name, restartCount } = container;
  for (const isPrevious of restartCount > 0 ? [false, true] : [false]) {
    const file = `logs/${pod.metadata.name}${isPrevious ? ".previous" : ""}.log`;
    const query = {
      container: name,
      previous: String(isPrevious),
      tailLines: String(LOG.lines),
      limitBytes: String(LOG.bytes),
    };
    await contents.collect(file, async () => {
      const path = `${objectPath(Pod, pod.metadata)}/log`;
      const text = String(await reader.request({ method: "GET", path, query, timeoutMs: LOG.timeoutMs }));
      if (Buffer.byteLength(text) >= LOG.bytes) contents.lack(file, "its end is cut off, at the size limit");
      return scrub(withoutFlowRecords(text));
    });
  }
}

/** With `--flow-log` an agent writes tenants' connections as JSON too. Only its own records begin with a level. */
function withoutFlowRecords(log: string): string {
  return log.replace(/^\{(?!"level":).*\n?/gm, "");
}
