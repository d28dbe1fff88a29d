import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type Command, Option } from "commander";
import type { UpOptions } from "../lab/commands.ts";
import { MAX_LAB_NODES, SECOND_HALF } from "../lab/fabric.ts";
import { integerFrom, repeated } from "./flags.ts";
import { shutdownSignal } from "./signals.ts";

const load = () => import("../lab/commands.ts");
const dirOption = (): Option =>
  new Option("--dir <dir>", "the lab's folder")
    .argParser((text) => realFolder(resolve(text)))
    .makeOptionMandatory();

/** A lab is known by its folder's path, so every way to spell that must come to the same. */
function realFolder(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realFolder(dirname(path)), basename(path));
}

export function addLabCommand(program: Command): void {
  const lab = program
    .command("lab")
    .description("a private cluster with real packets, inside namespaces of its own");

  lab
    .command("up")
    .description("start it, and write DIR/kubeconfig")
    .addOption(dirOption())
    .option("--nodes <count>", "how many nodes", integerFrom(1, MAX_LAB_NODES), 3)
    .option("--single-nic", "give each node one link for both underlay and uplink")
    .option("--aws", "also start moto, an emulator of AWS, for Networks that name a class")
    .option(
      "--beside <dir>",
      `join it to the running lab there, which then leaves it ${SECOND_HALF}`,
      (text) => realFolder(resolve(text)),
    )
    .addOption(
      new Option("--functions", "also serve Functions, for which it fetches workerd").conflicts("pods"),
    )
    .option("--no-pods", "start no scheduler and no stand-ins for the kubelet")
    .option("--crds <path>", "also install these CRDs, such as Gateway API's; may be repeated", repeated, [])
    .option("--agent-flag <flag>", "pass this to every agent; may be repeated", repeated, [])
    .action(
      async ({ agentFlag, crds, ...flags }: Omit<UpOptions, "agentFlags"> & { agentFlag: string[] }) => {
        const options = {
          ...flags,
          crds: crds.map((path) => realFolder(resolve(path))),
          agentFlags: agentFlag,
        };
        const env = await (await load()).labUp(options, process.env, shutdownSignal());
        for (const [name, value] of Object.entries(env)) console.log(`export ${name}=${value}`);
      },
    );

  lab
    .command("exec")
    .description("run a command in it, and pass on its streams and exit status")
    .addOption(dirOption())
    .argument("<target>", "an interface or a Pod in a Network as NAMESPACE/NAME, outside, or a node's name")
    .argument("<command...>", "the command, after --")
    .addHelpText(
      "after",
      "\nExample:\n  netloom lab exec --dir /tmp/lab shop/web-1 -- ping -c 1 198.51.100.10",
    )
    .action(async (target: string, command: string[], { dir }: { dir: string }) => {
      process.exitCode = await (await import("../lab/exec.ts")).labExec(dir, target, command, process.env);
    });

  lab
    .command("down")
    .description("stop it, and leave nothing behind")
    .addOption(dirOption())
    .action(async ({ dir }: { dir: string }) => {
      if (!(await (await load()).labDown(dir))) console.error(`There is no lab in ${dir}.`);
    });
}
