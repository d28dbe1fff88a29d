// Hashes that are the same on every machine and in every release. Only `digest` resists someone who seeks a collision.

import { createHash } from "node:crypto";

/** MurmurHash3's last step, which spreads a change of one bit over all of them. */
export function mixed(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return (twice ^ (twice >>> 16)) >>> 0;
}

export function hashOf(text: string, seed = 0): number {
  let hash = seed;
  for (let at = 0; at < text.length; at++) hash = mixed(hash + text.charCodeAt(at) + 0x9e3779b9);
  return hash;
}

/** Twenty hex digits, for names that nobody may be able to make collide. */
export function digest(...parts: readonly unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 20);
}

/** Fourteen hex digits, which leaves room for one letter in the name of a link. */
export function shortHash(...parts: readonly unknown[]): string {
  const text = JSON.stringify(parts);
  return [1, 2].map((lane) => (hashOf(text, mixed(lane)) >>> 4).toString(16).padStart(7, "0")).join("");
}
