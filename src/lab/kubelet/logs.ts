import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { pause } from "../../util/async.ts";
import type { Container } from "./container.ts";

const FOLLOW_MS = 200;

/** The log is one file for all of a container's runs, and its lines have no times. */
export const UNSUPPORTED_LOG_OPTIONS = ["previous", "timestamps"];

function lastLines(log: Buffer, count: number): Buffer {
  const lines = log.toString("latin1").split(/(?<=\n)/);
  return Buffer.from(lines.slice(Math.max(lines.length - count, 0)).join(""), "latin1");
}

/** It may come a few lines early. */
function startOf({ logSizes }: Container, query: URLSearchParams): number {
  const seconds = query.get("sinceSeconds");
  const since = seconds ? Date.now() - 1000 * Number(seconds) : Date.parse(query.get("sinceTime") ?? "");
  return logSizes.findLast(({ mtimeMs }) => mtimeMs < since)?.size ?? 0;
}

export async function* logOf(
  container: Container,
  query: URLSearchParams,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const tail = query.get("tailLines");
  let start = startOf(container, query);
  let bytesLeft = Number(query.get("limitBytes") ?? Number.POSITIVE_INFINITY);
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    const isLast = query.get("follow") !== "true" || !container.isRunning;
    const added = await buffer(createReadStream(container.subject.room.logPath, { start }));
    start += added.length;
    const part = (isFirst && tail !== null ? lastLines(added, Number(tail)) : added).subarray(0, bytesLeft);
    bytesLeft -= part.length;
    yield part;
    if (isLast || bytesLeft === 0) return;
    await pause(FOLLOW_MS, signal);
  }
}
