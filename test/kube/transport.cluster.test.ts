import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { expect, inject, onTestFinished, vi } from "vitest";
import { Network } from "../../src/api/network.ts";
import { loadAccess } from "../../src/kube/kubeconfig.ts";
import { Transport } from "../../src/kube/transport.ts";
import { serviceAccount, writeKubeconfig } from "../support/accounts.ts";
import { failure } from "../support/proxy.ts";
import { scratchDir } from "../support/scratch.ts";
import { test } from "../support/world.ts";

function open(kubeconfig, env = {}) {
  const transport = new Transport(loadAccess({ kubeconfig, env }), { env });
  onTestFinished(() => transport.close());
  return transport;
}

async function whoAmI(transport) {
  const review = await transport.request({
    method: "POST",
    path: "/apis/authentication.k8s.io/v1/selfsubjectreviews",
    body: {},
  });
  return review.status.userInfo.username.split(":").at(-1);
}

function skipAhead(ms) {
  const now = performance.now.bind(performance);
  const spy = vi.spyOn(performance, "now").mockImplementation(() => now() + ms);
  onTestFinished(() => spy.mockRestore());
}

/** A CONNECT proxy that leads only to the test's API server. */
async function tunnel(world) {
  const targets = [];
  const server = createServer().on("connect", (request, socket) => {
    targets.push(request.url);
    const upstream = connect(new URL(world.access.cluster.server).port, "127.0.0.1", () =>
      socket.write("HTTP/1.1 200 OK\r\n\r\n"),
    );
    socket
      .on("error", () => upstream.destroy())
      .pipe(upstream.on("error", () => socket.destroy()))
      .pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, targets };
}

test("a token file is read again when the server refuses the old token", async ({ bare: world }) => {
  const dir = scratchDir();
  writeFileSync(join(dir, "token"), "expired\n");
  const transport = open(writeKubeconfig(world.access, { tokenFile: "token" }, {}, dir));
  await expect(whoAmI(transport)).rejects.toMatchObject({ code: 401 });
  writeFileSync(join(dir, "token"), `${await serviceAccount(world, "rotated")}\n`);
  expect(await whoAmI(transport)).toBe("rotated");
});

test("an exec plugin runs once, not for each request", async ({ bare: world }) => {
  const runs = join(scratchDir(), "runs");
  const credential = JSON.stringify({ status: { token: world.access.user.token } });
  const script = `require("fs").appendFileSync(process.argv[1], "x"); console.log(process.argv[2])`;
  const transport = open(
    writeKubeconfig(world.access, {
      exec: { command: process.execPath, args: ["-e", script, runs, credential] },
    }),
  );
  expect(await Promise.all([whoAmI(transport), whoAmI(transport), whoAmI(transport)])).toEqual(
    Array(3).fill("admin"),
  );
  expect(readFileSync(runs, "utf8")).toBe("x");
});

test("an exec plugin that fails is quoted", async ({ bare: world }) => {
  const exec = { command: process.execPath, args: ["-e", "console.error('log in first'); process.exit(1)"] };
  await expect(whoAmI(open(writeKubeconfig(world.access, { exec })))).rejects.toThrow(
    'cannot get credentials for user "test": log in first',
  );
});

test("a client certificate works, and a rotated one is picked up", async ({ bare: world }) => {
  const dir = scratchDir();
  const install = ({ cert, key }) => {
    writeFileSync(join(dir, "tls.crt"), cert);
    writeFileSync(join(dir, "tls.key"), key);
  };
  install(inject("clusters").clients.first);
  const transport = open(
    writeKubeconfig(world.access, { "client-certificate": "tls.crt", "client-key": "tls.key" }, {}, dir),
  );
  expect(await whoAmI(transport)).toBe("first");
  install(inject("clusters").clients.second);
  skipAhead(60_000);
  expect(await whoAmI(transport)).toBe("second");
});

test("the server's certificate is checked", async ({ bare: world }) => {
  const transport = open(writeKubeconfig(world.access, {}, { "certificate-authority-data": undefined }));
  await expect(whoAmI(transport)).rejects.toThrow(/certificate/);
});

test("the kubeconfig's proxy is used, and connections are kept alive", async ({ bare: world }) => {
  const { url, targets } = await tunnel(world);
  const transport = open(
    writeKubeconfig(world.access, { token: world.access.user.token }, { "proxy-url": url }),
  );
  for (let request = 0; request < 20; request++) expect(await whoAmI(transport)).toBe("admin");
  expect(targets.length).toBeGreaterThan(0);
  expect(targets.length).toBeLessThan(4);
});

test("HTTPS_PROXY is used, except for loopback", async ({ bare: world }) => {
  const { url, targets } = await tunnel(world);
  const user = { token: world.access.user.token };
  expect(await whoAmI(open(world.kubeconfig, { HTTPS_PROXY: url }))).toBe("admin");
  expect(targets).toEqual([]);

  // Only the proxy ever sees this name.
  const named = writeKubeconfig(world.access, user, {
    server: "https://api.localhost:6443",
    "tls-server-name": "kubernetes",
  });
  expect(await whoAmI(open(named, { HTTPS_PROXY: url }))).toBe("admin");
  expect(targets).toEqual(["api.localhost:6443"]);
});

test("Retry-After is obeyed, a few times", async ({ bare: world }) => {
  const proxy = await world.newProxy();
  const transport = open(writeKubeconfig(proxy.access, { token: world.access.user.token }));
  const busy = (seconds) => ({ ...failure(429, "TooManyRequests"), headers: { "retry-after": seconds } });
  proxy.intercept(() => (proxy.requests.length === 1 ? busy("1") : undefined));
  expect(await whoAmI(transport)).toBe("admin");
  expect(proxy.requests[1].at - proxy.requests[0].at).toBeGreaterThan(990);

  proxy.intercept(() => busy("0"));
  await expect(whoAmI(transport)).rejects.toMatchObject({ code: 429 });
  expect(proxy.requests).toHaveLength(7);
});

test("KUBECONFIG may list several files, saved on Windows or missing", async ({ bare: world }) => {
  const dir = scratchDir();
  const windows = join(dir, "windows");
  writeFileSync(windows, `\uFEFF${readFileSync(world.kubeconfig, "utf8").replaceAll("\n", "\r\n")}`);
  const KUBECONFIG = [join(dir, "missing"), windows, writeKubeconfig(world.access, { token: "wrong" })].join(
    delimiter,
  );
  expect(await whoAmI(open(undefined, { KUBECONFIG }))).toBe("admin");
});

test("a status write leaves an applied label to its manager, who can still remove it", async ({
  bare: world,
}) => {
  const apply = (labels) => {
    const metadata = { ...world.ref(Network, "prod"), labels };
    const manifest = { apiVersion: "netloom.dev/v1alpha1", kind: "Network", metadata };
    return world.kubectl(["apply", "--server-side", "-f", "-"], JSON.stringify(manifest));
  };
  await apply({ kept: "yes", dropped: "yes" });
  await world.client.updateStatus(Network, await world.get(Network, "prod"), { observedGeneration: 1 });
  await apply({ kept: "yes" });
  expect((await world.get(Network, "prod")).metadata.labels).toEqual({ kept: "yes" });
});
