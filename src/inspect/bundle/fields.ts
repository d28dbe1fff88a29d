import { isRecord } from "../../util/json.ts";
import { scrub } from "./scrub.ts";

/** What to keep of a value, or of each item of a list: all of it, the fields that are named, or what a function gives. */
export type Fields = true | { readonly [field: string]: Fields } | ((value: unknown) => unknown);

/** These fields, each whole. */
export const whole = (...names: string[]): Record<string, true> =>
  Object.fromEntries(names.map((name) => [name, true]));

/** A copy with nothing but these fields, and with its text scrubbed. */
export function keep(value: unknown, fields: Fields): unknown {
  if (Array.isArray(value)) return value.map((item) => keep(item, fields));
  if (typeof fields === "function") return keep(fields(value), true);
  if (!isRecord(value)) return fields !== true ? undefined : typeof value === "string" ? scrub(value) : value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, member]) => {
      const inner = fields === true || (Object.hasOwn(fields, name) ? fields[name] : undefined);
      return inner ? [[name, keep(member, inner)]] : [];
    }),
  );
}

/** Of a map, the entries whose key passes. */
export const entries =
  (isKept: (key: string) => boolean): Fields =>
  (map) =>
    isRecord(map) ? Object.fromEntries(Object.entries(map).filter(([key]) => isKept(key))) : undefined;
