// Reads what people write on Pods and Services.

import { z } from "zod";
import {
  ANNOTATION_PREFIX,
  API_ACCESS,
  CLUSTER_ACCESS,
  CLUSTER_PORTS,
  HEALTH_PATH,
  INTERNAL,
  IPS,
  NETWORK,
  NETWORK_NAMESPACE,
  POOL,
  PUBLIC_IP,
  SUBNET,
} from "../api/annotations.ts";
import type { KubeObject } from "../api/object.ts";
import { unicastAddress } from "../api/schema/addresses.ts";
import { entryName, objectName } from "../api/schema/names.ts";
import { type ConditionResult, waiting } from "../controller/condition-result.ts";
import { unique } from "../util/collections.ts";
import { canonicalAddress, familyOfText } from "../util/ip/address.ts";
import { closest, printable, truncate } from "../util/text.ts";

const listOf = <T>(entry: z.ZodType<T, string>) =>
  z
    .string()
    .transform((text) => text.split(",").map((part) => part.trim()))
    .pipe(z.array(entry).max(2, "may have at most one of each family"));

const flag = z.enum(["true", "false"], 'must be "true" or "false"').transform((text) => text === "true");

const common = {
  [NETWORK]: objectName,
  [SUBNET]: entryName,
  [IPS]: listOf(unicastAddress.transform(canonicalAddress)).refine(
    (ips) => unique(ips.map(familyOfText)).length === ips.length,
    "may have at most one of each family",
  ),
  [PUBLIC_IP]: listOf(objectName).transform(unique),
};

const MAX_CLUSTER_PORTS = 32;
const ports = z
  .string()
  .regex(/^ *\d+ *(, *\d+ *)*$/, "must be port numbers, with commas between them")
  .transform((text) => unique(text.split(",").map(Number)))
  .refine((all) => all.every((port) => port >= 1 && port <= 65_535), "must be ports from 1 to 65535")
  .refine(({ length }) => length <= MAX_CLUSTER_PORTS, `may have at most ${MAX_CLUSTER_PORTS} ports`);

export const podAnnotations = z
  .object({
    ...common,
    [NETWORK_NAMESPACE]: entryName,
    [CLUSTER_ACCESS]: flag,
    [API_ACCESS]: flag,
    [CLUSTER_PORTS]: ports,
  })
  .partial();
export const healthPath = z
  .string()
  .max(1024)
  .regex(/^\/[\w@:%+.~#?&/=-]*$/, "must be a path that starts with /");

export const serviceAnnotations = z
  .object({ ...common, [INTERNAL]: flag, [POOL]: objectName, [HEALTH_PATH]: healthPath })
  .partial();
export const exportAnnotations = z.object({ [PUBLIC_IP]: common[PUBLIC_IP], [POOL]: objectName }).partial();

export interface Reading<T> {
  /** Absent if any value is wrong, since acting on the others could give an address that nobody meant. */
  values?: T;
  problems: ConditionResult[];
}

export function wrongAnnotation(key: string, why: string): ConditionResult {
  return waiting("InvalidAnnotation", `annotation ${key} ${why}`);
}

export function readAnnotations<S extends z.ZodObject>(schema: S, object: KubeObject): Reading<z.output<S>> {
  const { annotations = {} } = object.metadata;
  const known = Object.keys(schema.shape);
  const unknown = Object.keys(annotations)
    .filter((key) => key.startsWith(ANNOTATION_PREFIX) && !known.includes(key))
    .map((key) => {
      const meant = closest(key, known);
      return wrongAnnotation(
        key,
        `means nothing on a ${object.kind}${meant ? `; did you mean ${meant}?` : ""}`,
      );
    });

  const { data, error } = schema.safeParse(annotations);
  const wrong = (error?.issues ?? []).map(({ path: [key], message }) => {
    const value = printable(truncate(annotations[String(key)] ?? "", 100));
    return wrongAnnotation(String(key), `is "${value}": ${message}`);
  });
  return { values: data, problems: [...wrong, ...unknown] };
}
