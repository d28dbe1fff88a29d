import { withDebianPrograms } from "../../src/lab/debian.ts";
import { withHAProxy } from "../../src/lab/haproxy.ts";
import { skipLoudly } from "./skip.ts";

/** An environment with these programs. Where they cannot be had, the test is skipped loudly, or fails under CI. */
export function programsOrSkip(skip, programs) {
  return withDebianPrograms(programs, process.env).catch(skipLoudly(skip, "a test"));
}

export function haproxyOrSkip(skip) {
  return withHAProxy(process.env).catch(skipLoudly(skip, "a test"));
}
