// Follows the tutorial and then the how-tos in one lab, as a reader would. transcript.ts says how a page is read.

import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withDebianPrograms } from "../../src/lab/debian.ts";
import { NETLOOM } from "../../src/lab/operator.ts";
import { ensurePodTools } from "../../src/lab/pods.ts";
import { CLUSTER_TOOLS, cacheFolder, ensurePrograms } from "../../src/lab/programs.ts";
import { pollUntil } from "../../src/util/async.ts";
import { run } from "../../src/util/programs.ts";
import { command } from "../support/cli.ts";
import { sandboxOrSkip } from "../support/lab/start.ts";
import { network } from "../support/objects.ts";
import { scratchDir } from "../support/scratch.ts";
import { skipLoudly } from "../support/skip.ts";
import { GATEWAY_CRDS } from "../support/upstream.ts";
import { World } from "../support/world.ts";
import { pagesIn, readPage } from "./markdown.ts";
import { matches, stepsOf } from "./transcript.ts";

/** The folder that the pages give to `--dir`. The test uses a scratch folder in its place. */
const SHOWN_DIR = "/tmp/lab";
/** The index numbers the how-tos in the order in which they build on each other. */
const HOW_TOS = [...readPage("docs/README.md").matchAll(/^\d+\. \[.*?\]\((how-to\/.*?)\)/gm)].map(
  ([, path]) => `docs/${path}`,
);
/** These need Helm, a registry or a lab of their own. */
const NOT_RUN = ["install", "lab", "monitoring", "operations", "run-on-eks", "sizing"].map(
  (name) => `docs/how-to/${name}.md`,
);

/** Commands that change nothing. They are repeated until they print what the page shows, whatever their exit status. */
const READ_ONLY = /^(kubectl (get|describe|auth|exec)|netloom (status|explain|whois|audit|lab exec)|grep) /;
const POLLING = { timeoutMs: 30_000, intervalMs: 200 };
const COMMAND_TIMEOUT = "150s";
/** One run reports several wrong outputs. After this many, the rest most likely follow from those. */
const MAX_FAILURES = 6;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const stepsIn = (page) => stepsOf(readPage(page)).map((step) => ({ ...step, page }));

/** A shell in an empty folder, with `netloom` and `kubectl` on its PATH. It can reach no cluster but the lab. */
class Terminal {
  #failures = 0;

  constructor(kubectl, { PATH, LD_LIBRARY_PATH, KUBEBUILDER_ASSETS }) {
    const root = realpathSync(scratchDir());
    const [bin, home] = [join(root, "bin"), join(root, "home")];
    for (const folder of [bin, home]) mkdirSync(folder);
    symlinkSync(kubectl, join(bin, "kubectl"));
    symlinkSync(process.execPath, join(bin, "node"));
    writeFileSync(join(bin, "netloom"), `#!/bin/sh\nexec node ${quoted(NETLOOM)} "$@"\n`, { mode: 0o755 });

    this.home = home;
    this.labDir = join(root, "lab");
    this.env = {
      PATH: [bin, PATH].join(delimiter),
      LD_LIBRARY_PATH,
      KUBEBUILDER_ASSETS,
      HOME: home,
      XDG_CACHE_HOME: dirname(cacheFolder(process.env)),
      KUBECONFIG: join(this.labDir, "kubeconfig"),
    };
    onTestFinished(async () => {
      await run(process.execPath, [NETLOOM, "lab", "down", "--dir", this.labDir]);
    });
  }

  /** Resolves with the exit status, and with both streams as a terminal would show them. */
  async type(line) {
    // A background job would hold the pipe open.
    const redirect = line.endsWith("&") ? "exec >>background.log 2>&1" : "exec 2>&1";
    const script = `${redirect}\n${line.replaceAll(SHOWN_DIR, () => quoted(this.labDir))}`;
    const options = { env: this.env, cwd: this.home };
    const { status, stdout, stderr } = await command(
      "timeout",
      [COMMAND_TIMEOUT, "sh", "-c", script],
      options,
    );
    return { status, printed: (stdout + stderr).replaceAll(this.labDir, SHOWN_DIR) };
  }

  kubectl(...args) {
    return run("kubectl", args, { env: this.env, cwd: this.home });
  }

  async follow(steps) {
    for (const step of steps) {
      if (step.file) writeFileSync(join(this.home, step.file), step.body);
      else await this.#check(step);
      if (this.#failures >= MAX_FAILURES) throw new Error(`gave up at ${step.page}:${step.line}`);
    }
  }

  async #check({ page, line, command: typed, output }) {
    const where = `${page}:${line}: ${typed}`;
    let result;
    const printsOutput = async () => {
      result = await this.type(typed);
      return matches(output, result.printed);
    };

    if (READ_ONLY.test(typed) && !typed.endsWith("&")) {
      if (await pollUntil(where, printsOutput, POLLING).catch(() => false)) return;
    } else {
      const hasOutput = await printsOutput();
      // Later steps depend on this one.
      expect(result.status, `${where}\n${result.printed}`).toBe(0);
      if (hasOutput) return;
    }
    this.#failures++;
    expect.soft(result.printed, where).toBe(output);
  }
}

/** Fetches the programs first, so that `lab up` prints no downloads and a missing one skips the test. */
async function terminalOrSkip(skip) {
  await (await sandboxOrSkip(skip)).close();
  const open = async () => {
    const programs = await ensurePrograms(CLUSTER_TOOLS, process.env);
    await ensurePodTools(process.env);
    const env = await withDebianPrograms({ curl: "curl", openssl: "openssl" }, process.env);
    return new Terminal(programs("kubectl"), env);
  };
  return open().catch(skipLoudly(skip, "the commands in the docs"));
}

/** The how-to's quota admits no more than it says, and Kubernetes' role `edit` has Netloom's rules. */
async function checkQuotaAndRoles(terminal) {
  const kubectl = (...args) => terminal.kubectl(...args);
  // The last how-to has deleted the namespace, so it starts empty.
  await kubectl("apply", "-f", "tenant.yaml");
  const used = "{.status.used.count/networks\\.netloom\\.dev}";
  await kubectl("wait", "--namespace=acme", "quota/netloom", `--for=jsonpath=${used}=0`, "--timeout=60s");
  const world = Object.assign(new World(terminal.env.KUBECONFIG), { namespace: "acme" });
  try {
    for (const name of "abcde") await network(world, {}, name);
    await expect(network(world, {}, "f")).rejects.toThrow("exceeded quota");
  } finally {
    await world.client.transport.close();
  }

  await kubectl("create", "rolebinding", "edit", "--namespace=acme", "--clusterrole=edit", "--user=ann");
  const mayCreate = (kind) => kubectl("auth", "can-i", "create", kind, "--namespace=acme", "--as=ann");
  await expect.poll(() => mayCreate("networks.netloom.dev")).toBe("yes\n");
  await expect(mayCreate("ippools.netloom.dev")).rejects.toThrow("kubectl failed");
}

test("every how-to is run, or is known not to be", () => {
  expect([...HOW_TOS, ...NOT_RUN].sort()).toEqual(pagesIn("docs/how-to"));
  for (const page of HOW_TOS) expect(stepsIn(page), page).not.toEqual([]);
});

test("the tutorial and the how-tos print what they show", { timeout: 600_000 }, async ({ skip }) => {
  const [up, ...tutorial] = stepsIn("docs/tutorial.md");
  const down = tutorial.pop();
  expect([up.command, down.command]).toEqual([
    `netloom lab up --dir ${SHOWN_DIR}`,
    `netloom lab down --dir ${SHOWN_DIR}`,
  ]);

  const terminal = await terminalOrSkip(skip);
  // The how-to on HTTPS tells the reader to add this flag.
  await terminal.follow([{ ...up, command: `${up.command} --crds ${quoted(GATEWAY_CRDS)}` }]);
  await terminal.follow([...tutorial, ...HOW_TOS.flatMap(stepsIn)]);
  await checkQuotaAndRoles(terminal);
  await terminal.follow([down]);
});
