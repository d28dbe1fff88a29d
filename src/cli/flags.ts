import { InvalidArgumentError, Option } from "commander";
import type { Labels } from "../api/object.ts";
import type { BindAddress } from "../controller/endpoints.ts";
import { parseDuration } from "../util/duration.ts";
import { DEFAULT_CLUSTER_SERVICES, isServiceKey } from "../workloads/cluster-services.ts";

export function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("Write a duration such as 500ms, 30s or 5m.");
  return ms;
}

export function durationOption(flags: string, description: string, fallback: string): Option {
  return new Option(flags, description).argParser(duration).default(duration(fallback), fallback);
}

export function integerFrom(lowest: number, highest: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= lowest && Number(text) <= highest) return Number(text);
    throw new InvalidArgumentError(`Write a whole number from ${lowest} to ${highest}.`);
  };
}

/** Go programs take `--flag=true`, and manifests are written with that habit. */
export function boolean(text: string): boolean {
  if (text !== "true" && text !== "false") throw new InvalidArgumentError("Write true or false.");
  return text === "true";
}

export function commaList(text: string): string[] {
  return text.split(",").flatMap((entry) => entry.trim() || []);
}

export function bindAddress(text: string): BindAddress | false {
  if (text === "0") return false;
  const [, bracketed, plain, port] = /^(?:\[([^\]]+)\]|([^:[\]]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535)
    throw new InvalidArgumentError("Write HOST:PORT, :PORT, or 0 for off.");
  return { host: bracketed ?? (plain || undefined), port: Number(port) };
}

export function bindOption(flags: string, description: string, fallback: string): Option {
  return new Option(flags, `${description}; 0 is off`)
    .argParser(bindAddress)
    .default(bindAddress(fallback), fallback);
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function repeatedLabel(text: string, earlier: Labels): Labels {
  const [, key, value] = /^([\w./-]+)=([\w.-]*)$/.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new InvalidArgumentError("Write a label as KEY=VALUE.");
  return { ...earlier, [key]: value };
}

export function clusterServicesOption(): Option {
  const parse = (text: string): string[] => {
    const keys = commaList(text);
    if (!keys.every(isServiceKey))
      throw new InvalidArgumentError("Use namespace/name, with commas between them.");
    return keys;
  };
  return new Option("--cluster-services <list>", "the Services that Pods of labelled namespaces may call")
    .argParser(parse)
    .default(DEFAULT_CLUSTER_SERVICES);
}
