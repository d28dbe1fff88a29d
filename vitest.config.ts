import { defineConfig } from "vitest/config";
import { awsEnvironment } from "./src/lab/moto.ts";
import { SlowFirst } from "./test/support/sequencer.ts";

/** One worker keeps one lab for all these files, and has the machine to itself. */
function inOneLab(name: string, groupOrder: number, files: { include: string[]; exclude?: string[] }) {
  const expect = { poll: { timeout: 30_000, interval: 25 } };
  const timeouts = { testTimeout: 120_000, hookTimeout: 300_000 };
  return {
    test: { name, ...files, isolate: false, maxWorkers: 1, sequence: { groupOrder }, ...timeouts, expect },
  };
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowFirst },
    env: { ...awsEnvironment(), AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: "true" },
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["**/*.cluster.test.ts", "**/*.lab.test.ts"],
          isolate: false,
          maxWorkers: 2,
          testTimeout: 30_000,
        },
      },
      {
        test: {
          name: "cluster",
          include: ["test/**/*.cluster.test.ts"],
          globalSetup: "test/support/shared-cluster.ts",
          setupFiles: "test/support/own-cluster.ts",
          // Pools and IDs are cluster-wide, so each worker has an API server of its own.
          maxWorkers: 2,
          isolate: false,
          sequence: { groupOrder: 1 },
          testTimeout: 120_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 30_000, interval: 25 } },
        },
      },
      inOneLab("lab", 2, { include: ["test/**/*.lab.test.ts"], exclude: ["test/gateway/**"] }),
      inOneLab("gateway", 3, { include: ["test/gateway/**/*.lab.test.ts"] }),
    ],
  },
});
