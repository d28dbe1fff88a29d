import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { IPPool } from "../../src/api/ip-pool.ts";
import { NetworkInterface } from "../../src/api/network-interface.ts";
import { Node } from "../../src/api/node.ts";
import { NodeReport } from "../../src/api/node-report.ts";
import { NETLOOM } from "../../src/lab/operator.ts";
import { belongsTo, readState } from "../../src/lab/state.ts";
import { run } from "../../src/util/programs.ts";
import { writeKubeconfig } from "../support/accounts.ts";
import { sandboxOrSkip } from "../support/lab/start.ts";
import { network, nic } from "../support/objects.ts";
import { scratchDir } from "../support/scratch.ts";
import { World } from "../support/world.ts";

const netloom = (args, options = {}) =>
  spawnSync(process.execPath, [NETLOOM, ...args], { encoding: "utf8", ...options });
const mentioning = (dir) =>
  readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 0 && belongsTo(dir, pid));

async function up(skip, ...flags) {
  await (await sandboxOrSkip(skip)).close();
  const dir = join(scratchDir(), "my lab");
  onTestFinished(() => void netloom(["lab", "down", "--dir", dir]));
  const { status, stdout, stderr } = netloom(["lab", "up", "--dir", dir, ...flags]);
  return { dir, status, stdout, stderr };
}

test("up, exec and down", async ({ skip }) => {
  const machine = () => spawnSync("cat", ["/proc/net/dev"], { encoding: "utf8" }).stdout.match(/^ *\S+:/gm);
  const links = machine();
  const { dir, status, stdout, stderr } = await up(skip, "--nodes", "2");
  expect([status, stdout], stderr).toEqual([0, `export KUBECONFIG=${dir}/kubeconfig\n`]);
  expect(machine()).toEqual(links);
  expect(netloom(["lab", "up", "--dir", dir])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("is running"),
  });

  const world = worldIn(dir);
  expect([await world.names(Node), await world.names(IPPool)]).toEqual([["node-1", "node-2"], []]);
  await network(world);
  await nic(world, "nowhere");
  await nic(world, "web", { nodeRef: { name: "node-2" }, ips: ["10.0.0.7"] });

  const exec = (target, command, options) =>
    netloom(["lab", "exec", "--dir", dir, target, "--", ...command], options);
  expect(exec("default/web", ["ip", "-brief", "address"]).stdout).toContain("10.0.0.7/32");
  expect(exec("outside", ["ip", "route"]).stdout).toContain("203.0.113.0/24");
  const script = 'cat; pwd; echo "$WORD" >&2; exit 7';
  expect(
    exec("default/web", ["sh", "-c", script], {
      input: "in\n",
      cwd: dir,
      env: { ...process.env, WORD: "err" },
    }),
  ).toMatchObject({ status: 7, stdout: `in\n${dir}\n`, stderr: "err\n" });
  for (const [target, message] of [
    ["default/nowhere", "is on no Node"],
    ["default/missing", "not found"],
    ["..", "has no host"],
    ["node-9", "has no host"],
  ]) {
    expect(exec(target, ["true"])).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  }

  const leftRunning = exec("default/web", ["sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!"]).stdout.trim();
  const alias = join(scratchDir(), "alias");
  symlinkSync(dir, alias);
  expect(netloom(["lab", "down", "--dir", alias]).status).toBe(0);
  expect([mentioning(dir), existsSync(dir)]).toEqual([[], false]);
  await expect.poll(() => existsSync(`/proc/${leftRunning}/ns/net`)).toBe(false);
  expect(exec("outside", ["true"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no lab is running"),
  });
  expect(netloom(["lab", "down", "--dir", dir]).status).toBe(0);
});

const kubectlIn =
  (dir) =>
  (...args) =>
    run(readState(dir).ready.kubectl, [
      `--kubeconfig=${dir}/kubeconfig`,
      `--cache-dir=${scratchDir()}`,
      ...args,
    ]);

function worldIn(dir) {
  const world = Object.assign(new World(join(dir, "kubeconfig")), { namespace: "default" });
  onTestFinished(() => world.client.transport.close());
  return world;
}

test("down ends what runs in a deleted interface, and nothing outside the lab", async ({ skip }) => {
  const { dir, status, stderr } = await up(skip, "--nodes=1", "--no-pods");
  expect(status, stderr).toBe(0);
  const world = worldIn(dir);
  await network(world);
  await nic(world, "web", { nodeRef: { name: "node-1" } });
  const exec = (target, ...command) =>
    netloom(["lab", "exec", "--dir", dir, target, "--", ...command]).stdout;
  const orphan = exec("default/web", "sh", "-c", "sleep 600 >/dev/null 2>&1 & echo $!").trim();
  const before = exec("outside", "ls", "/run/netns");
  await kubectlIn(dir)("delete", "nlnic", "web");
  await expect.poll(() => exec("outside", "ls", "/run/netns")).not.toBe(before);
  // Another sandbox differs from the lab's only in which tmpfs it has.
  const other = await sandboxOrSkip(skip);
  onTestFinished(() => other.close());

  expect(existsSync(`/proc/${orphan}/ns/net`)).toBe(true);
  expect(netloom(["lab", "down", "--dir", dir]).status).toBe(0);
  await expect.poll(() => existsSync(`/proc/${orphan}/ns/net`), { timeout: 5000 }).toBe(false);
  expect(await other.run(undefined, ["echo", "alive"])).toBe("alive\n");
});

test("kill leaves the operator or an agent down, and restart brings it back", async ({ skip }) => {
  const { dir, status, stderr } = await up(skip, "--nodes=1", "--no-pods");
  expect(status, stderr).toBe(0);
  const world = worldIn(dir);
  const lab = (verb, ...args) => netloom(["lab", verb, "--dir", dir, ...args]);
  const running = (command) =>
    mentioning(dir).filter((pid) =>
      readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`main.js\0${command}\0`),
    );

  for (const [target, command] of [
    ["operator", "operator"],
    ["node-1", "agent"],
  ]) {
    const first = running(command);
    expect([first.length, lab("restart", target).status]).toEqual([1, 0]);
    expect(running(command)).toEqual([expect.toSatisfy((pid) => pid !== first[0])]);
    expect([lab("kill", target).status, running(command)]).toEqual([0, []]);
  }
  await network(world);
  await nic(world, "web", { nodeRef: { name: "node-1" } });
  expect([lab("restart", "operator").status, lab("restart", "node-1").status]).toEqual([0, 0]);
  await kubectlIn(dir)("wait", "--for=condition=Programmed", "nlnic/web", "--timeout=60s");

  expect(lab("kill", "node-9")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('has no "node-9"'),
  });
  expect(lab("add-guest")).toMatchObject({ status: 1, stderr: expect.stringContaining("without --guests") });
});

test("a lab that cannot start says why, and leaves nothing", async ({ skip }) => {
  const { dir, status, stderr } = await up(skip, "--nodes=1", "--no-pods", "--agent-flag=--uplink=eth7");
  expect([status, stderr]).toEqual([1, expect.stringContaining("there is no link eth7")]);
  expect([mentioning(dir), existsSync(dir)]).toEqual([[], false]);
});

test("an agent without its library, or without the right to use it, gives one message", async ({ skip }) => {
  const sandbox = await sandboxOrSkip(skip);
  onTestFinished(() => sandbox.close());
  const kubeconfig = writeKubeconfig({ cluster: { server: "https://127.0.0.1:1" } }, { token: "none" });
  const agent = (...before) =>
    sandbox.run(undefined, [
      ...before,
      process.execPath,
      NETLOOM,
      "agent",
      `--kubeconfig=${kubeconfig}`,
      "--node-name=a",
    ]);
  const libraries = scratchDir();
  writeFileSync(join(libraries, "libnftables.so.1"), "");
  await expect(agent("env", `LD_LIBRARY_PATH=${libraries}`)).rejects.toThrow(
    /^[^\n]*lacks nftables[^\n]*libnftables[^\n]*Install nftables[^\n]*$/,
  );
  await expect(agent("setpriv", "--bounding-set=-all")).rejects.toThrow(
    /^[^\n]*cannot make a network namespace; run as root[^\n]*$/,
  );
});

test("with --aws the example becomes Ready on moto, and no agent takes up its interfaces", async ({
  skip,
}) => {
  const { dir, stdout, stderr } = await up(skip, "--nodes", "1", "--no-pods", "--aws");
  expect(stdout, stderr).toMatch(/^export AWS_ENDPOINT_URL=http:\/\/127\.0\.0\.1:\d+$/m);
  const world = Object.assign(new World(join(dir, "kubeconfig")), { namespace: "cloud-shop" });
  onTestFinished(() => world.client.transport.close());
  const kubectl = kubectlIn(dir);
  await kubectl("apply", "-f", "examples/aws");
  await nic(world, "on-linux", { nodeRef: { name: "node-1" }, subnet: "private-eu-west-1a" });

  await kubectl(
    "wait",
    "--for=condition=Ready",
    "-n",
    "cloud-shop",
    "nlnet/prod",
    "nlnat/egress",
    "nllb/web",
    "nlnp/db",
    "--timeout=90s",
  );
  await world.expectCondition(NetworkInterface, "on-linux", "Programmed", "NodeNotAllowed");
  expect(await world.list(NodeReport)).toEqual([]);
});
