// There is no kubelet here. The lab's tests run the Pods.

import { expect, onTestFinished, vi } from "vitest";
import { Namespace } from "../../src/api/builtin.ts";
import { LoadBalancer } from "../../src/api/load-balancer.ts";
import { NATGateway } from "../../src/api/nat-gateway.ts";
import { NetworkClass } from "../../src/api/network-class.ts";
import { Pod } from "../../src/api/workloads.ts";
import { smokeTest } from "../../src/inspect/aws/smoke/smoke.ts";
import { ClusterReader } from "../../src/inspect/reader.ts";
import { AccountServices } from "../support/aws/account-services.ts";
import { ready, test } from "../support/aws/fixture.ts";

test("an interrupted smoke test deletes all that it has made", async ({ world }) => {
  await ready(world, NetworkClass, "aws");
  const aws = await new AccountServices().start();
  const reader = new ClusterReader(world.access, {});
  const stop = new AbortController();
  vi.stubEnv("AWS_ENDPOINT_URL_STS", aws.endpoint);
  onTestFinished(async () => {
    stop.abort();
    vi.unstubAllEnvs();
    aws.stop();
    await reader.close();
  });

  let namespace;
  const report = smokeTest(reader, {
    className: "aws",
    internet: true,
    image: "node:24-slim",
    echoUrl: "http://127.0.0.1:1",
    timeoutMs: 60_000,
    signal: stop.signal,
    progress: (message) => (namespace ??= message.split(" ").at(-1)),
  });
  await expect.poll(() => namespace).toBeDefined();
  await ready(world, NATGateway, `${namespace}/egress`);
  await expect.poll(() => world.names(LoadBalancer, namespace)).toHaveLength(1);
  expect(await world.names(Pod, namespace), "what Pod Security admits").toEqual(["server"]);
  stop.abort();

  const { ok, findings } = await report;
  expect(findings.filter(({ message }) => message !== "interrupted")).toMatchObject([
    { check: "network", result: "passed" },
    { check: "clean-up", result: "passed" },
  ]);
  expect([ok, await world.get(Namespace, namespace), await world.cloud.nats()]).toEqual([
    false,
    undefined,
    [],
  ]);
});
