import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../util/errors.ts";
import { durationOption, integerFrom, repeated } from "./flags.ts";
import { addInspection, answer, type InspectionFlags, readManifests, withCluster } from "./inspection.ts";
import { shutdownSignal } from "./signals.ts";

interface CheckFlags extends InspectionFlags {
  filename?: string[];
  principal?: string;
  networks: number;
}

interface SmokeFlags extends InspectionFlags {
  yes?: boolean;
  internet: boolean;
  image: string;
  echoUrl: string;
  pool?: string;
  timeout: number;
}

export function addAwsCommand(program: Command): void {
  const aws = program.command("aws").description("check an AWS account for a NetworkClass");
  // `addInspection` would start each with the name of `aws` alone.
  const examples = (...all: string[]): string =>
    all.map((one) => `  ${program.name()} aws ${one}`).join("\n");

  addInspection(aws, "check", {
    summary: "say which permission or quota is missing, by reads and dry runs",
    exitStatus: "if something is missing, or could not be checked",
    examples: [],
  })
    .addHelpText(
      "after",
      examples(
        "check -f class.yaml",
        "check aws-eu --networks 3 --principal arn:aws:iam::111122223333:role/netloom",
      ),
    )
    .argument("[class]", "the NetworkClass, if there are several")
    .option("-f, --filename <file>", "take the class from this file, and ask no cluster", repeated)
    .option("--principal <arn>", "judge this IAM role or user instead of your own", principalArn)
    .option("--networks <count>", "how many new Networks need room", integerFrom(0, 10_000), 1)
    .action(check);

  addInspection(aws, "smoke-test", {
    summary: "run a small tenant in the account, check it with real packets, and delete it",
    exitStatus: "unless every check passes",
    examples: [],
  })
    .addHelpText(
      "after",
      examples("smoke-test aws-eu --yes", "smoke-test aws-eu --yes --no-internet -o json"),
    )
    .argument("<class>", "the NetworkClass")
    .option("--yes", "agree to make resources that AWS bills for")
    .option("--no-internet", "leave out the NAT gateway, the balancer and their checks")
    .option("--image <image>", "for its Pods; it needs Node.js 18 or later", "node:24-slim")
    .option("--echo-url <url>", "answers with its caller's address", webUrl, "https://checkip.amazonaws.com")
    .option("--pool <name>", "the IPPool for its public addresses")
    .addOption(durationOption("--timeout <time>", "for each wait, those of the clean-up included", "10m"))
    .action(smoke);
}

async function check(name: string | undefined, flags: CheckFlags): Promise<void> {
  const [{ classInCluster, classInFiles }, { accountLines, checkAccount }] = await Promise.all([
    import("../inspect/aws/class.ts"),
    import("../inspect/aws/check/check.ts"),
  ]);
  const chosen = flags.filename
    ? classInFiles(await readManifests(flags.filename), name)
    : await withCluster(flags, (reader) => classInCluster(reader, name));
  const report = await checkAccount(chosen, flags);
  answer(flags, report, accountLines(report), report.ok);
}

async function smoke(className: string, flags: SmokeFlags): Promise<void> {
  const { internet, image, echoUrl, pool, timeout: timeoutMs } = flags;
  if (!flags.yes) {
    const made = internet ? "a VPC, an NLB, and a NAT gateway and an address in each zone" : "a VPC and ENIs";
    throw new UsageError(`this makes ${made} in your AWS account, which may bill you; add --yes to go on`);
  }
  const [{ smokeTest }, { reportLines }] = await Promise.all([
    import("../inspect/aws/smoke/smoke.ts"),
    import("../inspect/aws/report.ts"),
  ]);
  const options = { className, internet, image, echoUrl, pool, timeoutMs, progress: console.error };
  // A closed terminal must not end the clean-up.
  process.stderr.on("error", () => undefined);
  const report = await withCluster(flags, (reader) =>
    smokeTest(reader, { ...options, signal: shutdownSignal() }),
  );
  answer(flags, report, reportLines(report), report.ok);
}

function principalArn(text: string): string {
  if (/^arn:[a-z-]+:iam::\d{12}:(role|user)\/[\w+=,.@/-]+$/.test(text)) return text;
  throw new InvalidArgumentError(
    "Write the ARN of an IAM role or user, such as arn:aws:iam::111122223333:role/netloom.",
  );
}

function webUrl(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("Write a URL that starts with http:// or https://.");
}
