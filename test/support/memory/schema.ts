import { keyOf } from "../../../src/api/object.ts";
import { isRecord } from "../../../src/util/json.ts";

/** Drops unknown fields and nulls, fills in defaults, and sorts keys, as the API server does with a custom resource. */
export function conform(schema, value) {
  if (Array.isArray(value)) return value.map((item) => conform(schema.items, item));
  if (!isRecord(value)) return value;
  const { properties = {}, additionalProperties } = schema;
  const result = {};
  for (const key of Object.keys({ ...properties, ...value }).sort()) {
    const field = Object.hasOwn(properties, key) ? properties[key] : additionalProperties;
    const member = value[key] ?? field?.default;
    if (field && member !== undefined) result[key] = conform(field, member);
  }
  return result;
}

/** The server takes any write, so all are held to their kinds' schemas afterwards. */
export function invalidWrites(storage) {
  const problems = new Set();
  storage.follow(1, ({ resource: { kind }, after }) => {
    if (!after) return;
    for (const result of [kind.schema?.safeParse(after), kind.status?.safeParse(after.status)])
      for (const { path, message } of result?.error?.issues ?? [])
        problems.add(`${kind.name} ${keyOf(after)}: ${path.join(".")}: ${message}`);
  })();
  return [...problems];
}
