// ClusterNetworkPolicy's own suite. The tests that dial SCTP run on guests, whose kernel has that.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { ensureGuestTools, GuestLab } from "../../src/lab/guests/guest-lab.ts";
import { CLUSTER_TOOLS, ensurePrograms } from "../../src/lab/programs.ts";
import { openSandbox } from "../../src/lab/sandbox.ts";
import { inSuiteDir, withSuiteLab } from "./lab.ts";
import { ADMISSION_FLAGS, mutation, shareNetwork } from "./namespaces.ts";
import { outcomesOf } from "./outcomes.ts";
import { ensureGuardrailTools, ensureSuiteTools } from "./tools.ts";

const AGNHOST = {
  reference: "registry.k8s.io/e2e-test-images/agnhost:2.45",
  entrypoint: ["/agnhost", "pause"],
};
const MARKER = "conformance-house";
/** Its Pods use their node's network, which no Pod in a Network may. */
const ON_NODES = "forbidden-forrest";
const WITH_SCTP = "^TestConformance$/(SCTP|TierGress|InlineCIDRPeers|PortRange)$";

/** The SCTP servers would crash, and the lab's stand-in for the image has no default command. */
const IDLE_CONTAINERS = mutation(
  "idle-containers",
  { key: MARKER, resource: "pods", operations: ["CREATE"] },
  {
    patchType: "JSONPatch",
    jsonPatch: {
      expression: `object.spec.containers.transformList(at, c, !has(c.command) || c.command[2].endsWith("porter"),
        JSONPatch{op: "add", path: "/spec/containers/" + string(at) + "/command", value: ${JSON.stringify(AGNHOST.entrypoint)}})`,
    },
  },
);

function passed(outcomes) {
  const all = Object.values(outcomes);
  return all.includes("PASS") && !all.includes("FAIL");
}

export async function runGuardrailSuite({ guests, flags, onLine, signal }) {
  const tools = await ensureGuardrailTools(process.env);
  const agnhost = (await ensureSuiteTools(process.env))("agnhost");
  const crds = [tools("crds")];
  const run = async ({ cluster }, dir) => {
    await shareNetwork(cluster, MARKER, { except: [ON_NODES], more: guests ? [] : IDLE_CONTAINERS });
    const part = `-test.${guests ? "run" : "skip"}=${WITH_SCTP}`;
    const suite = spawn(tools("suite"), ["-test.v", part, ...flags], {
      env: { HOME: dir, KUBECONFIG: cluster.kubeconfig },
      stdio: ["ignore", "pipe", "inherit"],
      signal,
    });
    const outcomes = outcomesOf(suite, onLine);
    await once(suite, "close");
    return outcomes;
  };
  return guests
    ? withGuests({ crds, onProgress: onLine }, agnhost, run)
    : withSuiteLab({ nodes: 2, crds, images: { agnhost }, apiServerFlags: ADMISSION_FLAGS, passed }, run);
}

async function withGuests(options, agnhost, use) {
  const { env } = process;
  const tools = await ensureGuestTools(env, { programs: [{ ...AGNHOST, path: agnhost }] });
  const programs = await ensurePrograms(CLUSTER_TOOLS, env);
  return inSuiteDir(async (dir) => {
    const lab = await GuestLab.create(await openSandbox(env), {
      ...options,
      guests: 1,
      tools,
      programs,
      dir,
    });
    try {
      await lab.start();
      // Two that start at once are too slow for the chart's deadlines.
      await lab.addGuest();
      return await use(lab, dir);
    } finally {
      await lab.stop();
    }
  }, passed);
}
