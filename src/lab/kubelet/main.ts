// A stand-in for one node's kubelet. It runs in that node's network namespace, until it is killed.

import { z } from "zod";
import { Watch } from "../../agent/watches.ts";
import { Pod } from "../../api/workloads.ts";
import { Client } from "../../kube/client.ts";
import { EventRecorder } from "../../kube/events.ts";
import { loadAccess } from "../../kube/kubeconfig.ts";
import { Transport } from "../../kube/transport.ts";
import { pause } from "../../util/async.ts";
import { getOrCreate } from "../../util/collections.ts";
import { messageOf } from "../../util/errors.ts";
import { createLogger } from "../../util/log.ts";
import { PodRunner } from "./pod.ts";

const options = z.object({
  name: z.string(),
  address: z.string(),
  kubeconfig: z.string(),
  /** The lab runs this namespace's Pods in another way. */
  ignored: z.string(),
  podsDir: z.string(),
  confDir: z.string(),
  binDirs: z.array(z.string()),
});
export type KubeletOptions = z.output<typeof options>;

const { name, kubeconfig, ignored, ...folders } = options.parse(JSON.parse(process.argv.at(-1) ?? ""));
const log = createLogger({ level: "info", encoding: "json" });
const client = new Client(new Transport(loadAccess({ kubeconfig, env: {} })));
const kubelet = { ...folders, client, log, events: new EventRecorder(client, log, name) };
const runners = new Map<string, PodRunner>();

function start(pod: Pod): PodRunner {
  const runner = new PodRunner(kubelet, pod);
  const finish = async (): Promise<void> => {
    await runner.run().catch((error: unknown) => log.error({ error: messageOf(error) }, "a Pod failed"));
    while (
      runners.has(pod.metadata.uid) &&
      !(await runner.confirmDeletion().then(
        () => true,
        () => false,
      ))
    )
      await pause(1000);
  };
  void finish();
  return runner;
}

const fieldSelector = `spec.nodeName=${name},metadata.namespace!=${ignored}`;
const watch = new Watch(client, log, new Map([[Pod, { fieldSelector }]]));
watch.cache.store(Pod).listen((_key, before, after) => {
  if (before && before.metadata.uid !== after?.metadata.uid) {
    runners.get(before.metadata.uid)?.update(undefined);
    runners.delete(before.metadata.uid);
  }
  if (after) getOrCreate(runners, after.metadata.uid, () => start(after)).update(after);
});
await watch.synced;
log.info("started");
