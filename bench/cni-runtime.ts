// Runs on a lab node. For each line of its input it calls the CNI chain, and prints how many milliseconds ADD took.

import { createInterface } from "node:readline";
import { z } from "zod";
import { Attachment } from "../src/lab/kubelet/cni.ts";

const order = z.object({
  folders: z.object({ confDir: z.string(), binDirs: z.array(z.string()) }),
  pod: z.object({
    namespace: z.string(),
    name: z.string(),
    uid: z.string(),
    annotations: z.record(z.string(), z.string()),
  }),
});

for await (const line of createInterface(process.stdin)) {
  const { folders, pod } = order.parse(JSON.parse(line));
  const attachment = new Attachment(folders, pod, pod.name, process.env);
  const start = performance.now();
  await attachment.add();
  console.log(performance.now() - start);
}
