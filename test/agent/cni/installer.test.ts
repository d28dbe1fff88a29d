import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  watch,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { pino } from "pino";
import { expect, onTestFinished, test } from "vitest";
import { OWN_CONFIG } from "../../../src/agent/cni/conflist.ts";
import { uninstall } from "../../../src/agent/cni/install.ts";
import { installerTask } from "../../../src/agent/cni/installer.ts";
import { cniStatus } from "../../../src/agent/views.ts";
import { Manager } from "../../../src/controller/manager.ts";
import { Metrics } from "../../../src/controller/metrics.ts";
import { isExecutable } from "../../../src/util/programs.ts";
import { callsOf, conflist, installIstio } from "../../support/cni.ts";
import { scratchDir } from "../../support/scratch.ts";

const CLUSTER = "10-cluster.conflist";
const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });

function node(files = { [CLUSTER]: conflist("calico") }) {
  const root = scratchDir();
  const [plugin, binDir, confDir, stateDir] = ["plugin", "bin", "net.d", "run"].map((name) =>
    join(root, name),
  );
  const cni = { plugin, binDir, confDir, stateDir, isChained: true };
  const write = (name, text) => {
    writeFileSync(join(root, "aside"), text);
    renameSync(join(root, "aside"), join(confDir, name));
  };
  const read = () =>
    Object.fromEntries(readdirSync(confDir).map((name) => [name, readFileSync(join(confDir, name), "utf8")]));
  writeFileSync(plugin, "#!/bin/sh\n");
  mkdirSync(confDir);
  for (const [name, text] of Object.entries(files)) write(name, text);

  const problems = [];
  const start = async (settings) => {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const manager = new Manager({
      client: { transport: { close() {} } },
      metrics: new Metrics(),
      log: pino({ enabled: false }),
      controllers: [installerTask({ ...cni, ...settings })],
      skipPreflight: true,
    });
    const statuses = manager.runtime.cache.collection(cniStatus);
    statuses.listen((_key, _before, status) => {
      const [, reason, message] = /^(\w+): (.*)$/s.exec(status) ?? [];
      problems.push(reason && { reason, message });
    });
    void manager.run(stop.signal);
    await statuses.whenChanged();
    return () => stop.abort();
  };
  const reasons = () => problems.map((problem) => problem?.reason ?? "Ready");
  return { ...cni, cni, write, read, start, problems, reasons, calls: () => callsOf(read()) };
}

test("it follows the cluster's file, and reports each change of state once", async () => {
  const { confDir, write, read, start, reasons, calls } = node({});
  await start();
  expect([reasons(), read()]).toEqual([["NoClusterConfig"], {}]);
  for (const type of ["calico", "cilium"]) {
    write(CLUSTER, conflist(type));
    await eventually(calls).toBe(`${type} netloom`);
  }
  write(CLUSTER, "{");
  await eventually(reasons).toContain("InvalidClusterConfig");
  expect(calls()).toBe("cilium netloom");
  rmSync(join(confDir, CLUSTER));
  await eventually(read).toEqual({});
  expect(reasons()).toEqual(["NoClusterConfig", "Ready", "InvalidClusterConfig", "NoClusterConfig"]);
});

test("a plugin that does not run is not chained until it does", async () => {
  const { plugin, binDir, start, problems, reasons, calls } = node();
  writeFileSync(plugin, "#!/bin/sh\nexit 1\n");
  await start();
  expect([problems, calls(), readdirSync(binDir)]).toEqual([
    [{ reason: "PluginNotInstalled", message: expect.stringContaining(`does not run from ${binDir}`) }],
    "calico",
    [],
  ]);
  writeFileSync(plugin, "#!/bin/sh\n");
  await eventually(reasons).toEqual(["PluginNotInstalled", "Ready"]);
  expect(calls()).toBe("calico netloom");
});

test("a damaged executable and removed folders are mended", async () => {
  const { binDir, confDir, write, start, calls } = node();
  await start();
  const executable = join(binDir, "netloom");
  const damages = [
    () => rmSync(executable),
    () => rmSync(binDir, { recursive: true }),
    () => chmodSync(executable, 0o644),
  ];
  for (const damage of damages) {
    damage();
    await eventually(() => isExecutable(executable)).toBe(true);
  }
  rmSync(confDir, { recursive: true });
  await eventually(() => existsSync(confDir)).toBe(true);
  write(CLUSTER, conflist("flannel"));
  await eventually(calls).toBe("flannel netloom");
});

test("ConfigRemoved holds while a rival renames the chain, and ends after it has stopped", async () => {
  const { confDir, read, start, problems, reasons } = node();
  await start();
  const own = join(confDir, OWN_CONFIG);
  let renames = 0;
  const clean = () => {
    if (!existsSync(own)) return;
    renameSync(own, `${own}.cilium_bak`);
    renames++;
  };
  const rival = watch(confDir, clean);
  onTestFinished(() => rival.close());
  clean();
  // By then the back-off is at its longest.
  await eventually(() => renames).toBeGreaterThan(11);
  expect(reasons()).toEqual(["Ready", "ConfigRemoved"]);
  expect(problems[1].message).toContain("cni.exclusive=false");
  rival.close();
  await eventually(reasons).toEqual(["Ready", "ConfigRemoved", "Ready"]);
  expect(Object.keys(read())).toEqual([OWN_CONFIG, CLUSTER]);
});

test("Istio's plugin outlasts a restart, and goes to the cluster's file when chaining is turned off", async () => {
  const { cni, binDir, confDir, write, read, start, reasons, calls } = node();
  (await start())();
  write(OWN_CONFIG, installIstio(read())[OWN_CONFIG]);
  write(CLUSTER, conflist("calico", "portmap"));
  chmodSync(join(confDir, CLUSTER), 0o640);
  (await start())();
  expect(calls()).toBe("calico portmap netloom istio-cni");

  (await start({ isChained: false }))();
  expect([calls(), statSync(join(confDir, CLUSTER)).mode & 0o777]).toEqual([
    "calico portmap istio-cni",
    0o640,
  ]);
  expect(reasons()).toEqual(["Ready", "Ready", "Ready"]);
  uninstall(cni);
  expect([readdirSync(binDir), readdirSync(confDir)]).toEqual([[], [CLUSTER]]);
});
