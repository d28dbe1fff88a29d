import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { NETLOOM } from "../../src/lab/operator.ts";
import { Daemon } from "../../src/lab/process.ts";
import { sandboxOrSkip } from "../support/lab/start.ts";
import { scratchDir } from "../support/scratch.ts";

function startTour(flags = [], env = {}) {
  const TMPDIR = scratchDir();
  const log = join(scratchDir(), "tour.log");
  const tour = new Daemon(process.execPath, [NETLOOM, "tour", ...flags], log, {
    ...process.env,
    TMPDIR,
    ...env,
  });
  onTestFinished(() => tour.stop("SIGTERM"));
  return { tour, TMPDIR };
}

const childrenOf = ({ pid }) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ").filter(Boolean);

test("the tour sends real packets", async ({ skip }) => {
  await (await sandboxOrSkip(skip)).close();
  const { tour, TMPDIR } = startTour();
  expect(await tour.exited, tour.log).toBe(0);
  for (const tenant of ["red", "blue"])
    expect(tour.log).toContain(`${tenant}/web calls its Service db: the database of ${tenant}`);
  expect(tour.log.match(/red\/\w+ calls .*: no answer/g)).toHaveLength(3);
  const [, ip, port, endPort] = /db has (\S+), ports (\d+) to (\d+)/.exec(tour.log);
  const [, seenIP, seenPort] = /outside saw (\S+) port (\d+)/.exec(tour.log);
  expect([seenIP, Number(seenPort) >= Number(port) && Number(seenPort) <= Number(endPort)]).toEqual([
    ip,
    true,
  ]);
  expect(tour.log).toMatch(/times: web-1 saw 198.51.100.10\n +\d+ times: web-2 saw 198.51.100.10/);
  expect(tour.log).toMatch(/From web-1: db saw 10.0.0.\d.*\n +From worker-1: no answer/);
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test("without namespaces it says so, shows the control plane, and ends by itself", async () => {
  const bin = scratchDir();
  writeFileSync(join(bin, "unshare"), "#!/bin/sh\necho 'unshare: Operation not permitted' >&2\nexit 1\n", {
    mode: 0o755,
  });
  const { tour, TMPDIR } = startTour([], { PATH: `${bin}:${process.env.PATH}` });
  expect(await tour.exited, tour.log).toBe(0);
  expect(tour.log).toContain("control plane only");
  expect(tour.log).toMatch(/shop +prod +20[01] /);
  expect(tour.log).toMatch(/db +prod +\["10.0.1.5","fd00:1::\d"\] +203.0.113.2 +\d+/);
  expect(tour.log).toMatch(/egress +egress +1 +4 +2 +2 /);
  expect(tour.log.match(/203.0.113.99/g)).toHaveLength(1);
  expect(tour.log).toMatch(/web +Public +prod +203.0.113.\d+ +2 /);
  expect(tour.log).toMatch(/0 of 3 Nodes fit: 3 not matching/);
  expect(tour.log).toMatch(/db +prod +(\d+ +)?1 +False +NoProvider/);
  expect(tour.log).toMatch(/to-platform=Ready/);
  expect(tour.log).toContain("export KUBECONFIG=");
  expect(readdirSync(TMPDIR)).toEqual([]);
});

test.runIf(process.platform === "linux")("Ctrl-C in the middle leaves no process and no file", async () => {
  const { tour, TMPDIR } = startTour(["--stay"]);
  await tour.until(() => tour.log.includes("\n1. "));
  const children = childrenOf(tour);
  expect(children.length).toBeGreaterThanOrEqual(4);

  expect(await tour.stop("SIGINT"), tour.log).toBe(0);
  expect(children.filter((pid) => existsSync(`/proc/${pid}`))).toEqual([]);
  expect(readdirSync(TMPDIR)).toEqual([]);
});
