// `npm run conformance`. The suite's own output goes to stderr, and the results to stdout.

import { Command, Option } from "commander";
import { shutdownSignal } from "../../src/cli/signals.ts";
import { messageOf } from "../../src/util/errors.ts";
import { packageVersion } from "../../src/util/package.ts";
import { DEFAULT_FLAGS, LEFT_OUT, runCyclonus } from "./cyclonus.ts";
import { versionOf } from "./tools.ts";

async function policy(given, { by, exclude }) {
  const flags = [`--destination-type=${by}`, `--exclude=${exclude}`, ...given];
  const cases = await runCyclonus({ flags, output: process.stderr.fd, signal: shutdownSignal() });
  const failed = cases.filter(({ passed }) => !passed).length;
  for (const [at, { name, passed }] of cases.entries())
    console.log(`${passed ? "passed" : "FAILED"}  #${at + 1} ${name}`);
  console.log(`
Cyclonus ${versionOf("github.com/mattfenwick/cyclonus")} on Netloom ${packageVersion()}, with agnhost from Kubernetes ${versionOf("k8s.io/kubernetes")}
Ran ${cases.length}, passed ${cases.length - failed}, failed ${failed}
Left out: cases tagged ${exclude}, and any that the flags leave out
Flags: ${[...DEFAULT_FLAGS, ...flags].join(" ")}
The lab labelled the suite's namespaces into one shared Network`);
  if (failed > 0 || cases.length === 0) process.exitCode = 1;
}

const program = new Command("npm run conformance --");
program
  .command("policy")
  .description("run Cyclonus, a suite for Kubernetes' NetworkPolicy, inside a Network")
  .addOption(
    new Option("--by <address>", "what the probes dial")
      .choices(["service-name", "pod-ip"])
      .default("service-name"),
  )
  .option("--exclude <tags>", "the cases to leave out", LEFT_OUT.join())
  .argument("[flags...]", "more flags for `cyclonus generate`, such as --include=conflict")
  .allowUnknownOption()
  .action(policy);

await program.parseAsync().catch((error) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
