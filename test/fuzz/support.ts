import * as fc from "fast-check";
import { seeded } from "../support/property.ts";

/** FUZZ_RUNS=20 makes every test here try twenty times as many cases. */
const FACTOR = Number(process.env.FUZZ_RUNS ?? 1);
if (!Number.isInteger(FACTOR) || FACTOR < 1) throw new Error("FUZZ_RUNS must be a whole number from 1");

export const runs = (usual) => seeded(usual * FACTOR);

export const PATIENCE = { timeout: 30_000 * FACTOR };

/** A valid sequence with a few units put in, replaced or taken out, or with its end cut off. */
export function mutated(valid, unit) {
  const edit = fc.record({
    at: fc.noBias(fc.nat()),
    removed: fc.constantFrom(0, 0, 1, 1, 1, 2, Number.POSITIVE_INFINITY),
    added: fc.array(unit, { maxLength: 2 }),
  });
  return fc
    .tuple(valid, fc.array(edit, { minLength: 1, maxLength: 3 }))
    .map(([original, edits]) =>
      edits.reduce(
        (units, { at, removed, added }) => units.toSpliced(at % (units.length + 1), removed, ...added),
        Array.from(original),
      ),
    );
}

/** Valid text, valid text with slips from the alphabet, text of the alphabet alone, and any text. */
export function textNear(valid, alphabet) {
  const unit = fc.constantFrom(...Array.from(alphabet));
  const slipped = mutated(valid, unit).map((units) => units.join(""));
  return fc.oneof(
    valid,
    { arbitrary: slipped, weight: 4 },
    fc.string({ unit }),
    fc.string({ unit: "binary" }),
  );
}

/** A property for `targets/`. The examples run first: they are the inputs that once failed. */
export function fuzz(count, input, holds, examples = []) {
  return { input, holds, parameters: { ...runs(count), examples: examples.map((one) => [one]) } };
}

export const bytesOf = (lengths) => fc.uint8Array({ size: "max", ...lengths }).map((all) => Buffer.from(all));

/** Valid bytes, valid bytes with slips, and any bytes. Lengths and pointers break on the small and the large ones. */
export function bytesNear(valid) {
  const byte = fc.oneof(fc.constantFrom(0, 1, 3, 4, 0x2e, 0x3f, 0xc0, 0xff), fc.nat(255));
  // Any other edit shifts all that follows, which mostly ends the parse early.
  const overwritten = fc
    .tuple(valid, fc.array(fc.tuple(fc.noBias(fc.nat()), byte), { minLength: 1, maxLength: 3 }))
    .map(([bytes, edits]) => edits.reduce((all, [at, one]) => all.with(at % all.length, one), bytes));
  return fc
    .oneof(valid, { arbitrary: overwritten, weight: 3 }, mutated(valid, byte), bytesOf({ maxLength: 100 }))
    .map((all) => Buffer.from(all));
}

const oddValue = fc.oneof(
  fc.constantFrom(undefined, null, "", 0, -1, 0.5, 2 ** 32, 1e308, true, [], {}, "__proto__", "\x1b[2J\n"),
  fc.jsonValue({ maxDepth: 1 }),
);

function replaced(value, [step, ...steps], other) {
  const keys = value && typeof value === "object" ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return other;
  const key = keys[step % keys.length];
  const member = replaced(value[key], steps, other);
  return Array.isArray(value) ? value.with(Number(key), member) : { ...value, [key]: member };
}

/** Valid data with one member, at any depth, replaced or left out. */
export function misshapen(valid) {
  return fc
    .tuple(valid, fc.array(fc.noBias(fc.nat()), { minLength: 1, maxLength: 6, size: "max" }), oddValue)
    .map((all) => replaced(...all));
}

/** The JSON of valid data, of misshapen data, and text near that. */
export function jsonNear(valid) {
  const toJson = (value) => JSON.stringify(value) ?? "";
  return fc.oneof(misshapen(valid).map(toJson), textNear(valid.map(toJson), '{}[]":,\\-0e.\u2028\0 '));
}

/** The bytes in pieces of these sizes, over and over. */
export function inChunks(bytes, sizes) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length)
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]));
  return chunks;
}

export const chunkSizes = fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1 });

/** Nothing if it throws an error of this type. Any other fails the case. */
export function unless(Expected, parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Expected) return undefined;
    throw error;
  }
}
