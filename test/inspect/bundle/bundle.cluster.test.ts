import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createServer } from "node:https";
import { join, relative } from "node:path";
import { test as base, expect, onTestFinished } from "vitest";
import { parseAllDocuments } from "yaml";
import { ClusterNode } from "../../../src/api/builtin.ts";
import { ServedFunction } from "../../../src/api/function.ts";
import { Pod } from "../../../src/api/workloads.ts";
import { selfSigned } from "../../../src/util/certificates.ts";
import { packageVersion } from "../../../src/util/package.ts";
import { run } from "../../../src/util/programs.ts";
import { serviceAccount, writeKubeconfig } from "../../support/accounts.ts";
import { inspect, list } from "../../support/cli.ts";
import { privateCluster } from "../../support/private-cluster.ts";
import { scratchDir } from "../../support/scratch.ts";
import { World } from "../../support/world.ts";
import { FUNCTION_STATUS, logAt, OBJECTS, podStatus } from "./planted.support.ts";

const test = base.extend({ cluster: privateCluster });

async function plant(world) {
  const kubelet = createServer(await selfSigned("127.0.0.1"), ({ url }, response) => {
    const log = logAt(url);
    response.writeHead(log ? 200 : 400).end(log ?? "the log is gone");
  });
  await once(kubelet.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => kubelet.close().closeAllConnections());

  for (const name of ["shop", "netloom-system"])
    await world.expectServiceAccount(await world.newNamespace({}, name));
  // That also copies each object into an annotation.
  await world.kubectl(["apply", "-f", "-"], list(...OBJECTS));
  await world.patchStatus(ClusterNode, "n1", {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: kubelet.address().port } },
  });
  await world.patchStatus(ServedFunction, "shop/hello", FUNCTION_STATUS);
  for (const { kind, metadata, spec } of OBJECTS)
    if (kind === "Pod")
      await world.patchStatus(
        Pod,
        `${metadata.namespace}/${metadata.name}`,
        podStatus(...spec.containers.map(({ name }) => name)),
      );
}

/** Runs the command, and unpacks its archive with the system's tar. */
async function bundle(kubeconfig, ...flags) {
  const dir = scratchDir();
  const file = join(dir, "bug.tar.gz");
  const result = await inspect({ kubeconfig }, ["bundle", file, ...flags]);
  expect(result).toMatchObject({ status: 0, stderr: "" });
  await run("tar", ["-xzf", file, "-C", dir]);
  const root = join(dir, "netloom-bundle");
  const paths = readdirSync(root, { recursive: true }).map((path) => join(root, path));
  const files = Object.fromEntries(
    paths
      .filter((path) => statSync(path).isFile())
      .map((path) => [relative(root, path), readFileSync(path, "utf8")]),
  );
  expect(JSON.stringify([files, result]).match(/PLANTED-[\w-]+/g)).toBeNull();
  const objects = (path) => parseAllDocuments(files[path] ?? "").map((one) => one.toJS());
  return {
    ...result,
    file,
    files,
    objects,
    names: (path) => objects(path).map(({ metadata }) => metadata.name),
  };
}

test("a bundle has what a report needs and no secret, whatever its caller may read", async ({ cluster }) => {
  const world = new World(cluster.kubeconfig);
  world.namespace = "shop";
  onTestFinished(() => world.close({ isEmpty: true }));
  await plant(world);
  const proxy = await world.newProxy();
  const { token } = world.access.user;
  const kubeconfig = writeKubeconfig(proxy.access, { token });

  const { file, files, objects, names } = await bundle(kubeconfig);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect(JSON.stringify(files)).not.toContain(token);
  expect(proxy.writes).toEqual([]);
  const resources = proxy.requests.map(({ resource }) => resource);
  expect(["networks", "secrets", "configmaps"].filter((one) => resources.includes(one))).toEqual([
    "networks",
  ]);

  expect(JSON.parse(files["versions.json"])).toMatchObject({
    command: { netloom: packageVersion() },
    kubernetes: { major: "1" },
  });
  expect(files["status.txt"]).toMatch(/Network shop\/prod.*Function shop\/hello\n +CompileError/s);
  expect(files["audit.txt"]).toContain("no duplicate, leak or mismatch");
  expect(objects("objects/networks.netloom.dev.yaml")).toMatchObject([
    { spec: { prefixes: ["10.0.0.0/24"] } },
  ]);
  const kinds = {
    nodes: ["n1"],
    pods: ["web"],
    services: ["web"],
    "functions.netloom.dev": ["hello"],
    "authpolicies.netloom.dev": ["auth"],
    "gateways.gateway.networking.k8s.io": ["front"],
    "httproutes.gateway.networking.k8s.io": ["web"],
    events: expect.arrayContaining(["a", "b", "c"]),
  };
  expect(Object.fromEntries(Object.keys(kinds).map((kind) => [kind, names(`objects/${kind}.yaml`)]))).toEqual(
    kinds,
  );
  expect(files["objects/events.yaml"]).toContain("no ID is free");
  expect(objects("netloom/deployments.apps.yaml")[0].spec.template.spec.containers).toMatchObject([
    { args: ["--log-level=debug", "--key=[removed]", "[removed]"], env: [{ name: "HTTPS_PROXY" }] },
  ]);
  expect([files["logs/agent-1.log"], files["logs/agent-1.previous.log"]]).toEqual(
    ["this run", "the run before"].map((words) => expect.stringContaining(words)),
  );
  expect(files["missing.txt"]).toMatch(/^logs\/agent-2.log: the log is gone$/m);
  expect(files["missing.txt"]).toMatch(
    /^objects\/clusternetworkpolicies.*: the cluster does not have this kind$/m,
  );

  const before = readFileSync(file);
  expect(await inspect({ kubeconfig }, ["bundle", file])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("exists"),
  });
  expect(readFileSync(file)).toEqual(before);

  const permissions = [{ group: "gateway.networking.k8s.io", resource: "httproutes", verb: "list" }];
  const asTenant = writeKubeconfig(world.access, {
    token: await serviceAccount(world, "tenant", permissions),
  });
  const partial = await bundle(asTenant, "-n", "shop", "-o", "json");
  expect(partial.json.files).toEqual(["versions.json", "objects/httproutes.gateway.networking.k8s.io.yaml"]);
  for (const what of ["status.txt", "audit.txt", "objects/pods.yaml", "netloom/pods.yaml"])
    expect(partial.json.missing).toContainEqual({ what, why: expect.stringContaining("forbidden") });

  const unwritten = join(scratchDir(), "none.tar.gz");
  const asStranger = { kubeconfig: writeKubeconfig(world.access, { token: "unknown" }) };
  expect([(await inspect(asStranger, ["bundle", unwritten])).status, existsSync(unwritten)]).toEqual([
    1,
    false,
  ]);
});
