import { readdirSync, readFileSync } from "node:fs";
import { attempt } from "../src/util/errors.ts";

const read = (path: string): string => attempt(() => readFileSync(`/proc/${path}`, "utf8")) ?? "";
const threadsOf = (pid: number): string[] => attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [];
const total = (values: readonly number[]): number => values.reduce((sum, value) => sum + (value || 0), 0);

/** A process and all that it has started. */
export function processTree(pid = 0): number[] {
  const isChild = (other: string): boolean => read(`${other}/status`).includes(`\nPPid:\t${pid}\n`);
  const children = readdirSync("/proc").filter((name) => /^\d+$/.test(name) && isChild(name));
  return [pid, ...children.map(Number).flatMap(processTree)];
}

/** With the time that the kernel works for them. */
export function cpuMs(pids: readonly number[]): number {
  const threads = pids.flatMap((pid) => threadsOf(pid).map((thread) => `${pid}/task/${thread}`));
  return total(threads.map((thread) => Number.parseInt(read(`${thread}/schedstat`), 10))) / 1e6;
}

/** Resident now, or at each one's peak. Pages that they share count once for each. */
export function memoryMiB(pids: readonly number[], field: "VmRSS" | "VmHWM"): number {
  return (
    total(pids.map((pid) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(read(`${pid}/status`))?.[1]))) /
    1024
  );
}

/** Ends a benchmark before it can take the machine down. */
export function requireFreeMemory(): void {
  const freeGiB = Number(/MemAvailable:\s+(\d+)/.exec(read("meminfo"))?.[1]) / 2 ** 20;
  if (freeGiB < 5) throw new Error(`only ${freeGiB.toFixed(1)} GiB of memory is free`);
}
