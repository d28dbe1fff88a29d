import { defineConfig } from "vitest/config";
import { awsEnvironment } from "./src/lab/moto.ts";
import { SlowFirst } from "./test/support/sequencer.ts";

const expect = { poll: { timeout: 30_000, interval: 25 } };

function inProcess(name: string, files: { include: string[]; exclude?: string[] }) {
  return {
    test: { name, ...files, isolate: false, maxWorkers: 2, testTimeout: 30_000, hookTimeout: 30_000 },
  };
}

/** One worker keeps one lab for all these files, and has the machine to itself. */
function inOneLab(name: string, groupOrder: number, files: { include: string[]; exclude?: string[] }) {
  const timeouts = { testTimeout: 120_000, hookTimeout: 300_000 };
  return {
    test: { name, ...files, isolate: false, maxWorkers: 1, sequence: { groupOrder }, ...timeouts, expect },
  };
}

/** Packaging, the tour, the fault harness and the last release's backup. */
const SLOW = ["deploy", "lab", "faults", "upgrade"].map((folder) => `test/${folder}/*.cluster.test.ts`);

/** Pools and IDs are cluster-wide, so each worker has an API server of its own. */
function withApiServers(name: string, groupOrder: number, files: { include: string[]; exclude?: string[] }) {
  const setup = { globalSetup: "test/support/shared-cluster.ts", setupFiles: "test/support/own-cluster.ts" };
  const timeouts = { testTimeout: 120_000, hookTimeout: 120_000 };
  return {
    test: {
      name,
      ...files,
      ...setup,
      isolate: false,
      maxWorkers: 2,
      sequence: { groupOrder },
      ...timeouts,
      expect,
    },
  };
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowFirst },
    env: { ...awsEnvironment(), AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
    projects: [
      inProcess("unit", { include: ["test/**/*.test.ts"], exclude: ["**/*.{memory,cluster,lab}.test.ts"] }),
      inProcess("memory", { include: ["test/**/*.memory.test.ts"] }),
      withApiServers("cluster", 1, { include: ["test/**/*.cluster.test.ts"], exclude: SLOW }),
      withApiServers("slow", 2, { include: SLOW }),
      inOneLab("lab", 3, { include: ["test/**/*.lab.test.ts"], exclude: ["test/gateway/**"] }),
      inOneLab("gateway", 4, { include: ["test/gateway/**/*.lab.test.ts"] }),
    ],
  },
});
