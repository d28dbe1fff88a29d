import assert from "node:assert/strict";
import * as fc from "fast-check";
import { fileFor, parseConfig } from "../../../src/agent/cni/conflist.ts";
import { CODES } from "../../../src/agent/cni/protocol.ts";
import { answer, VERSIONS } from "../../../src/agent/cni/relay.ts";
import { fuzz, jsonNear } from "../support.ts";

const header = { cniVersion: "1.1.0", name: "cluster" };
const config = fc.constantFrom(
  { ...header, plugins: [{ type: "bridge", ipam: { type: "host-local" } }, { type: "portmap" }] },
  {
    ...header,
    plugins: [{ type: "netloom", chained: true }],
    "netloom.dev/origin": { file: "a", copied: [] },
  },
  { ...header, type: "multus", delegates: [{ ...header, plugins: [{ type: "calico" }] }] },
);
const call = fc.constantFrom("ADD", "DEL", "CHECK", "GC", "STATUS").map((CNI_COMMAND) => ({
  env: {
    CNI_COMMAND,
    CNI_CONTAINERID: "abc",
    CNI_IFNAME: "eth0",
    CNI_NETNS: "/run/netns/a",
    CNI_ARGS: "K8S_POD_NAMESPACE=shop;K8S_POD_NAME=web;K8S_POD_UID=1",
  },
  config: { ...header, prevResult: { interfaces: [{ name: "eth0" }], routes: [{ dst: "0.0.0.0/0" }] } },
}));
const plain = (value) => JSON.parse(JSON.stringify(value));

export const properties = {
  "a configuration is refused in one line, or reads the same once it is written back": fuzz(
    800,
    fc.tuple(fc.constantFrom("10-a.conf", "10-a.conflist"), jsonNear(config)),
    ([name, text]) => {
      const { config: found, error } = parseConfig(name, text);
      if (!found) return assert.match(error, /^[^\n]+$/);
      const file = fileFor(name, found);
      assert.deepEqual(plain(parseConfig(file.name, JSON.stringify(file.content)).config), plain(found));
    },
    [["10-a.conf", '{\n"name": x\n}']],
  ),

  "a call runs only with all that its command needs, and otherwise gets an error code": fuzz(
    800,
    jsonNear(call),
    async (line) => {
      let ran;
      const { error } = await answer(line, async (request) => void (ran = request));
      if (!ran) return assert(Object.values(CODES).includes(error.code) && error.msg !== "");
      assert(!error && VERSIONS.includes(ran.config.cniVersion));
      if (ran.command === "ADD") assert(ran.containerId && ran.ifname && ran.netns);
      if (ran.pod) assert(JSON.parse(line).env.CNI_ARGS.split(";").includes(`K8S_POD_NAME=${ran.pod.name}`));
    },
  ),
};
