// Cyclonus writes NetworkPolicies, probes every pair of its Pods, and compares that with its own model of Kubernetes.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { XMLParser } from "fast-xml-parser";
import { UserError } from "../../src/util/errors.ts";
import { withSuiteLab } from "./lab.ts";
import { ADMISSION_FLAGS, shareNetwork } from "./namespaces.ts";
import { ensureSuiteTools } from "./tools.ts";

/** SCTP, and then what Cyclonus leaves out by itself. */
export const LEFT_OUT = [
  "sctp",
  "multi-peer",
  "upstream-e2e",
  "example",
  "end-port",
  "namespaces-by-default-label",
];

/** Both waits are shorter than Cyclonus's own, which only makes it stricter. */
export const DEFAULT_FLAGS = [
  "--server-protocol=tcp,udp",
  "--job-timeout-seconds=1",
  "--perturbation-wait-seconds=1",
];

/** The cases in a JUnit report. */
export function casesIn(xml) {
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "",
    isArray: (name) => name === "testcase",
  });
  const { testcase = [] } = parser.parse(xml).testsuite;
  return testcase.map(({ name, failure }) => ({ name, passed: failure === undefined }));
}

/** Runs it in a lab of its own, with its output on that file descriptor. Resolves with the cases that ran. */
export async function runCyclonus({ flags, output, signal }) {
  const tools = await ensureSuiteTools(process.env);
  const options = {
    nodes: 3,
    images: { agnhost: tools("agnhost") },
    apiServerFlags: ADMISSION_FLAGS,
    passed: (cases) => cases.every(({ passed }) => passed),
  };
  return withSuiteLab(options, async ({ cluster }, dir) => {
    await shareNetwork(cluster, "ns");
    const report = cluster.path("cyclonus.xml");
    const child = spawn(
      tools("cyclonus"),
      ["generate", ...DEFAULT_FLAGS, ...flags, `--junit-results-file=${report}`],
      {
        env: { HOME: dir, KUBECONFIG: cluster.kubeconfig },
        stdio: ["ignore", output, output],
        signal,
      },
    );
    // Its exit code says only whether it got to the end.
    const [code] = await once(child, "exit");
    if (code !== 0 || !existsSync(report))
      throw new UserError("Cyclonus ended without results; its output says why");
    await checkJoined(cluster);
    return casesIn(readFileSync(report, "utf8"));
  });
}

/** Otherwise the results would be those of the cluster's own network. */
async function checkJoined(cluster) {
  const { items } = JSON.parse(
    await cluster.kubectl(["get", "pods", "--all-namespaces", "--selector=pod", "--output=json"]),
  );
  if (items.length === 0 || items.some(({ metadata }) => !metadata.annotations?.["netloom.dev/network"]))
    throw new UserError("the suite's Pods did not run in the Network");
}
