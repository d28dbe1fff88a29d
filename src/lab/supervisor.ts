// The process that `netloom lab up` leaves behind. It runs the lab until it is told to stop.

import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { z } from "zod";
import { messageOf } from "../util/errors.ts";
import { Lab } from "./lab.ts";
import { ensurePodTools } from "./pods.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "./programs.ts";
import { openSandbox } from "./sandbox.ts";
import { door, kubeconfigIn, workDir, writeState } from "./state.ts";

const options = z.object({
  dir: z.string(),
  ownsDir: z.boolean(),
  nodes: z.number(),
  singleNic: z.boolean().optional(),
  aws: z.boolean().optional(),
  beside: door.optional(),
  functions: z.boolean().optional(),
  pods: z.boolean(),
  crds: z.array(z.string()),
  agentFlags: z.array(z.string()),
});

async function supervise({ dir, ownsDir, ...rest }: z.output<typeof options>): Promise<void> {
  const stopped = once(process, "SIGTERM");
  const programs = await ensurePrograms(CLUSTER_TOOLS, process.env);
  const pods = rest.pods ? await ensurePodTools(process.env, rest.functions) : undefined;
  const lab = new Lab(await openSandbox(process.env, undefined, rest.beside), {
    ...rest,
    pods,
    dir: workDir(dir),
    programs,
  });
  const start = async (): Promise<void> => {
    await lab.start();
    copyFileSync(lab.cluster.kubeconfig, kubeconfigIn(dir));
    const { PATH, LD_LIBRARY_PATH } = lab.sandbox.env;
    const ready = {
      door: lab.sandbox.door,
      kubectl: programs("kubectl"),
      env: { PATH, LD_LIBRARY_PATH },
      awsEndpoint: lab.cluster.awsEndpoint,
    };
    writeState(dir, { pid: process.pid, ownsDir, ready });
    await stopped;
  };
  await Promise.race([start(), stopped]).finally(() => lab.stop());
}

await supervise(options.parse(JSON.parse(process.argv.at(-1) ?? ""))).catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
process.exit();
