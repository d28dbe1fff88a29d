import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { freePorts } from "../../src/lab/ports.ts";

test("no port is given twice, and none that the kernel could give to another socket", async () => {
  const ports = [...(await freePorts(250)), ...(await freePorts(250))];
  const [firstEphemeral] = readFileSync("/proc/sys/net/ipv4/ip_local_port_range", "utf8").split(/\s/);
  expect(new Set(ports).size).toBe(500);
  expect(Math.max(...ports)).toBeLessThan(Number(firstEphemeral));
});
