#!/usr/bin/env node
import { basename } from "node:path";
import { Command, CommanderError } from "commander";
import { UsageError, UserError } from "../util/errors.ts";
import { packageVersion } from "../util/package.ts";
import { addAgentCommand } from "./agent.ts";
import { addAuditCommand } from "./audit.ts";
import { addAwsCommand } from "./aws.ts";
import { addBundleCommand } from "./bundle.ts";
import { addCaptureCommand } from "./capture.ts";
import { addCheckCommand } from "./check.ts";
import { addCompletionCommand } from "./completion.ts";
import { addDnsCommand } from "./dns.ts";
import { addExplainCommand } from "./explain.ts";
import { addFlowRelayCommand } from "./flow-relay.ts";
import { addFlowsCommand } from "./flows.ts";
import { addLabCommand } from "./lab.ts";
import { addOperatorCommand } from "./operator.ts";
import { addProxyCommand } from "./proxy.ts";
import { addRuntimeCommand } from "./runtime.ts";
import { addStatusCommand } from "./status.ts";
import { addTourCommand } from "./tour.ts";
import { addUpgradeCommand } from "./upgrade.ts";
import { addValidateCommand } from "./validate.ts";
import { addWhoisCommand } from "./whois.ts";

// kubectl runs a link of this name as its plugin.
const isPlugin = basename(process.argv[1] ?? "") === "kubectl-netloom";

// The SDK is pinned to a release for this Node.js, and its notice would break the JSON log.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const program = new Command(isPlugin ? "kubectl netloom" : "netloom")
  .description("Cloud-style networks for Kubernetes tenants")
  .version(packageVersion())
  .showHelpAfterError("(add --help for usage)")
  .exitOverride();
addStatusCommand(program);
addExplainCommand(program);
addFlowsCommand(program);
addCaptureCommand(program);
addCheckCommand(program);
addWhoisCommand(program);
addAuditCommand(program);
addBundleCommand(program);
addValidateCommand(program);
addUpgradeCommand(program);
addAwsCommand(program);
addOperatorCommand(program);
addAgentCommand(program);
addDnsCommand(program);
addFlowRelayCommand(program);
addProxyCommand(program);
addRuntimeCommand(program);
addLabCommand(program);
addTourCommand(program);
addCompletionCommand(program);

/** 0 is fine, 1 a negative answer or a failure, 2 wrong usage. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  console.error("netloom:", error instanceof UserError ? error.message : error);
  return error instanceof UsageError ? 2 : 1;
}

await program.parseAsync().catch((error: unknown) => {
  process.exitCode = report(error);
});
