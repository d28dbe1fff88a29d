import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chainedTo, OWN_CONFIG, POD_ANNOTATIONS } from "../../src/cni/conflist.ts";
import { PLUGIN_SCRIPT } from "../../src/cni/executable.ts";
import { syncConfig } from "../../src/cni/install.ts";
import { command } from "../support/cli.ts";
import { scratchDir } from "../support/scratch.ts";

const prevResult = { cniVersion: "1.1.0", ips: [{ address: "10.244.0.5/24" }], future: true };
const showing = (annotations) => ({ runtimeConfig: { [POD_ANNOTATIONS]: annotations } });
const joining = showing({ "netloom.dev/network": "prod" });
const fails = (code, text) => ({
  status: 1,
  cniVersion: expect.any(String),
  code,
  msg: expect.stringMatching(text),
});

test.for([
  ["an ordinary Pod passes", "ADD", showing({ a: "b" }), { status: 0, ...prevResult }],
  ["a container that is no Pod passes", "ADD", { env: { CNI_ARGS: "" } }, { status: 0, ...prevResult }],
  ["a joining Pod waits", "ADD", joining, fails(11, /cannot reach the Netloom agent/)],
  ["so does one whose annotations are not shown", "ADD", {}, fails(11, /cannot reach/)],
  ["an ordinary Pod is sound", "CHECK", showing({}), { status: 0 }],
  ["a Pod can be deleted", "DEL", { ...joining, env: { CNI_NETNS: "" } }, { status: 0 }],
  ["nothing fails", "GC", {}, { status: 0 }],
  ["a chain stays available", "STATUS", { chained: true }, { status: 0 }],
  ["a network of its own does not", "STATUS", {}, fails(50, /cannot reach/)],
  [
    "versions are listed",
    "VERSION",
    {},
    {
      status: 0,
      cniVersion: "1.1.0",
      supportedVersions: expect.arrayContaining(["0.4.0", "1.0.0", "1.1.0"]),
    },
  ],
  ["an old version is refused", "GC", { cniVersion: "1.0.0" }, fails(1, /1\.1\.0/)],
  ["a missing variable is named", "ADD", { env: { CNI_NETNS: "" } }, fails(4, /CNI_NETNS/)],
  ["a wrong command is named", "constructor", {}, fails(4, /CNI_COMMAND/)],
  ["broken JSON is refused", "ADD", { input: "{" }, fails(6, /JSON/)],
])("with no agent, %s: %s", async ([, CNI_COMMAND, { env, input, ...config }, expected]) => {
  const socket = join(scratchDir(), "none.sock");
  const { status, stdout } = await command(process.execPath, [PLUGIN_SCRIPT], {
    env: {
      CNI_COMMAND,
      CNI_CONTAINERID: "c",
      CNI_NETNS: "/run/netns/c",
      CNI_IFNAME: "eth0",
      CNI_ARGS: "K8S_POD_NAMESPACE=a;K8S_POD_NAME=b",
      ...env,
    },
    input: input ?? JSON.stringify({ cniVersion: "1.1.0", name: "cluster", socket, prevResult, ...config }),
  });
  expect({ status, ...JSON.parse(stdout || "{}") }).toEqual(expected);
});

const list = {
  cniVersion: "1.0.0",
  name: "cluster",
  disableCheck: true,
  plugins: [{ type: "calico", mtu: 1400 }],
};
const typesIn = (text) => JSON.parse(text).plugins.map(({ type }) => type);

test("the chain is the cluster's with Netloom last and once, however the file was saved", () => {
  const clean = chainedTo("10-a.conflist", JSON.stringify(list), "/s");
  expect(JSON.parse(clean)).toMatchObject({
    ...list,
    plugins: [list.plugins[0], { type: "netloom", socket: "/s" }],
  });
  expect(
    chainedTo(
      "10-a.conflist",
      `\uFEFF${JSON.stringify(list, undefined, 2).replaceAll("\n", "\r\n")}\r\n`,
      "/s",
    ),
  ).toBe(clean);
  expect(chainedTo("10-a.conflist", clean, "/s")).toBe(clean);
  expect(typesIn(chainedTo("10-a.conf", '{"cniVersion":"0.3.1","name":"a","type":"bridge"}', "/s"))).toEqual([
    "bridge",
    "netloom",
  ]);
});

test.for([
  ["00-multus.conf", JSON.stringify(list), /sorts before/],
  ["10-a.conflist", JSON.stringify({ ...list, cniVersion: "0.2.0" }), /chaining needs 0.3.0/],
  ["10-a.conflist", "", /10-a.conflist is not a CNI configuration/],
  ["10-a.conflist", '{"name":"a"}', /plugins/],
])("%s with %s is refused", ([file, text, message]) => {
  expect(() => chainedTo(file, text, "/s")).toThrow(message);
});

test("the configuration follows the cluster's, stays while that is broken, and goes with it", async () => {
  const dir = scratchDir();
  const [theirs, ours] = ["10-a.conflist", OWN_CONFIG].map((name) => join(dir, name));
  for (const type of ["calico", "cilium"]) {
    writeFileSync(theirs, JSON.stringify({ ...list, plugins: [{ type }] }));
    await syncConfig(dir, "/state");
    expect(typesIn(readFileSync(ours, "utf8"))).toEqual([type, "netloom"]);
  }
  writeFileSync(theirs, "{");
  await expect(syncConfig(dir, "/state")).rejects.toThrow(/not a CNI configuration/);
  expect(typesIn(readFileSync(ours, "utf8"))).toEqual(["cilium", "netloom"]);
  rmSync(theirs);
  await expect(syncConfig(dir, "/state")).rejects.toThrow(/no CNI configuration/);
  expect(() => readFileSync(ours)).toThrow(/ENOENT/);
});
