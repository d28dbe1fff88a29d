// The last release's backup. With NETLOOM_WRITE_BACKUP=1, upgrade.lab.test.ts takes it again from that release.

import { mkdirSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";
import { withDebianPrograms } from "../../src/lab/debian.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { readPage } from "../docs/markdown.ts";
import { command } from "../support/cli.ts";
import { VERSION } from "./release.ts";
import { examplesOf } from "./tenants.ts";

export const BACKUP = fileURLToPath(new URL(`release-${VERSION}`, import.meta.url));

/** Runs the documented commands. `kubernetes.json` gets the examples' other objects, which those leave to the user. */
export async function writeBackup({ cluster, release }) {
  const [documented] = /^strip=[^`]+/m.exec(readPage("docs/how-to/operations.md"));
  const files = examplesOf(release).map((path) => `--filename='${path}'`);
  const others = '$strip | del(.items[] | select(.apiVersion | startswith("netloom.dev/")))';
  const script = `${documented}kubectl get ${files.join(" ")} -o json | jq "${others.replaceAll('"', '\\"')}" > kubernetes.json`;

  const kubectl = (await ensurePrograms(CLUSTER_TOOLS, process.env))("kubectl");
  const { PATH, LD_LIBRARY_PATH } = await withDebianPrograms({ jq: "jq" }, process.env);
  const env = { PATH: dirname(kubectl) + delimiter + PATH, LD_LIBRARY_PATH, KUBECONFIG: cluster.kubeconfig };
  mkdirSync(BACKUP, { recursive: true });
  const result = await command("bash", ["-eo", "pipefail", "-c", script], { cwd: BACKUP, env });
  expect(result).toMatchObject({ status: 0, stderr: "" });
}
