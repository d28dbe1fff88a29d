import { cpSync, existsSync, mkdirSync, readFileSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { GO_TOOLS } from "../../src/agent/cni/executable.ts";
import { Network } from "../../src/api/network.ts";
import { NODE_OPTIONS } from "../../src/lab/operator.ts";
import { Daemon } from "../../src/lab/process.ts";
import { ensurePrograms } from "../../src/lab/programs.ts";
import { packagePath } from "../../src/util/package.ts";
import { run } from "../../src/util/programs.ts";
import { command } from "../support/cli.ts";
import { sandboxOrSkip } from "../support/lab/start.ts";
import { network } from "../support/objects.ts";
import { scratchDir } from "../support/scratch.ts";
import { test } from "../support/world.ts";

const SLOW = { timeout: 600_000 };

// `npm test` puts this checkout's programs and paths into the environment, and a user would have neither.
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_(package|lifecycle|config_(local_)?prefix)|KUBECONFIG)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

async function succeed(cwd, program, ...args) {
  const { status, stdout, stderr } = await command(program, args, { cwd, env });
  expect(status, `${args.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

async function expectPluginWorks(path) {
  const { stdout } = await command(path, [], { env: { CNI_COMMAND: "VERSION" } });
  expect(JSON.parse(stdout).supportedVersions).toContain("1.1.0");
}

/** What a fresh clone would hold, uncommitted changes included. */
async function freshCopy() {
  const copy = scratchDir();
  const files = await run("git", [
    "-C",
    packagePath(""),
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
  ]);
  for (const file of files.split("\0").filter((name) => name && existsSync(packagePath(name))))
    cpSync(packagePath(file), join(copy, file));
  return copy;
}

async function expectOperatorWorks(world, bin) {
  const flags = [
    `--kubeconfig=${world.kubeconfig}`,
    "--metrics-bind-address=0",
    "--health-probe-bind-address=0",
  ];
  const operator = new Daemon(bin, ["operator", ...flags], join(scratchDir(), "operator.log"), env);
  onTestFinished(() => operator.stop());
  await operator.until(() => operator.log.includes('"started"'));
  await network(world);
  await world.expectCondition(Network, "prod", "Allocated", true);
  expect(await operator.stop("SIGTERM")).toBe(0);
}

/** Each installs from a fresh copy into a folder, and gives the command's path in there. */
const INSTALLS = {
  "npm pack": async (copy, folder) => {
    // The git URL's test shows that a fresh copy installs its own dependencies.
    symlinkSync(packagePath("node_modules"), join(copy, "node_modules"));
    utimesSync(join(copy, "package-lock.json"), 1, 1);
    const tarball = (await succeed(copy, "npm", "pack", "--silent")).trim();
    await succeed(folder, "npm", "install", "--global", `--prefix=${folder}`, join(copy, tarball));
    return "bin/netloom";
  },
  "a git URL": async (copy, folder) => {
    const identity = [
      "-c",
      "user.name=test",
      "-c",
      "user.email=test@example.com",
      "-c",
      "commit.gpgsign=false",
    ];
    for (const args of [["init"], ["add", "--all"], ["commit", "--no-verify", "-m", "Test"]])
      await succeed(copy, "git", ...identity, ...args);
    await succeed(folder, "npm", "install", `--prefix=${folder}`, `git+file://${copy}`);
    return "node_modules/.bin/netloom";
  },
};

test.for(Object.keys(INSTALLS))(
  "installed from %s, the operator, the plugin and the lab work",
  SLOW,
  async (name, { bare: world, skip }) => {
    const prefix = scratchDir();
    const bin = join(prefix, await INSTALLS[name](await freshCopy(), prefix));
    await expectOperatorWorks(world, bin);
    await succeed(prefix, bin, "agent", "build-plugin", "plugin");
    await expectPluginWorks(join(prefix, "plugin"));

    await (await sandboxOrSkip(skip)).close();
    try {
      await succeed(prefix, bin, "lab", "up", "--dir=lab", "--nodes=1", "--no-pods");
      expect(await succeed(prefix, bin, "status", "--kubeconfig=lab/kubeconfig")).toContain("1 of 1 Ready");
    } finally {
      await succeed(prefix, bin, "lab", "down", "--dir=lab");
    }
  },
);

test(
  "the Dockerfile's steps, run in folders that stand for its stages, give a working operator",
  SLOW,
  async ({ bare: world }) => {
    const context = await freshCopy();
    const read = (name) => readFileSync(join(context, name), "utf8");
    const go = (await ensurePrograms(GO_TOOLS, process.env))("go");
    const stages = new Map();
    let [root, cwd] = [];
    const steps = {
      FROM(_image, _as, name) {
        stages.set(name, (root = scratchDir()));
        mkdirSync(join(root, "usr/local/bin"), { recursive: true });
      },
      WORKDIR: (path) => mkdirSync((cwd = join(root, path)), { recursive: true }),
      COPY(...words) {
        const stage = words[0].startsWith("--from=") && stages.get(words.shift().slice("--from=".length));
        const target = join(cwd, words.pop());
        for (const source of words) {
          if (!stage) expect(read(".dockerignore").split("\n")).toContain(`!${source}`);
          const from = join(stage || context, source);
          const to = statSync(from).isDirectory() ? target : join(target, basename(source));
          cpSync(from, to, { recursive: true, verbatimSymlinks: true });
        }
      },
      // Packages would go onto this machine, so only their names are checked.
      RUN: (...words) =>
        words[0] === "apt-get"
          ? expect(words).toEqual(expect.arrayContaining(["nftables", "util-linux", "haproxy"]))
          : succeed(cwd, "env", `PATH=${dirname(go)}:${env.PATH}`, "sh", "-c", words.join(" ")),
      ENV: (setting) => expect(setting).toBe(`NODE_OPTIONS=${NODE_OPTIONS}`),
      USER: (user) => expect(user).toBe("65532:65532"),
      ENTRYPOINT: (json) => expectOperatorWorks(world, join(root, "usr/local/bin", JSON.parse(json)[0])),
    };
    const lines = read("Dockerfile")
      .replaceAll("\\\n", "")
      .split("\n")
      .filter((line) => /^[A-Z]/.test(line));
    for (const [instruction, ...words] of lines.map((line) => line.split(/ +/)))
      await steps[instruction](...words);
    await expectPluginWorks(join(cwd, "dist/netloom-cni"));
    expect([lines.at(-1), existsSync(join(cwd, "node_modules/typescript"))]).toEqual([
      'ENTRYPOINT ["netloom"]',
      false,
    ]);
  },
);
