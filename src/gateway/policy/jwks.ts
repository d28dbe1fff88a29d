import { createPublicKey } from "node:crypto";
import { z } from "zod";
import { MAX_JWKS_LENGTH } from "../../api/auth-policy.ts";
import { attempt } from "../../util/errors.ts";
import type { SigningKey } from "../model.ts";

const MAX_KEYS = 8;
/** Nobody can leave keys out of an issuer's own set. */
export const MAX_FETCHED_KEYS = 16;
const RSA_BITS = { least: 2048, most: 8192 };
const BY_CURVE = new Map([
  ["P-256", "ES256"],
  ["P-384", "ES384"],
  ["P-521", "ES512"],
]);

const text = z.string().optional();
const jwk = z.object({
  kty: z.string(),
  use: text,
  alg: text,
  crv: text,
  n: text,
  e: text,
  x: text,
  y: text,
});
const jwks = z.object({ keys: z.array(jwk) });

/** The keys of a set that a proxy can verify with, or what is wrong with it. Providers mix in others, which are skipped. */
export function signingKeysOf(json: string, maxKeys = MAX_KEYS): SigningKey[] | { problem: string } {
  if (json.length > MAX_JWKS_LENGTH) return { problem: `is longer than ${MAX_JWKS_LENGTH / 1024} KiB` };
  const set = jwks.safeParse(attempt((): unknown => JSON.parse(json.trim()))).data;
  if (!set) return { problem: 'is not a JSON Web Key Set, as in {"keys": [{"kty": ...}]}' };

  const keys: SigningKey[] = [];
  for (const [at, entry] of set.keys.entries()) {
    const algorithms = algorithmsOf(entry);
    if (algorithms.length === 0) continue;
    if (keys.length === maxKeys) return { problem: `has more than ${maxKeys} signing keys` };
    const key = attempt(() => createPublicKey({ key: entry, format: "jwk" }));
    const bits = key?.asymmetricKeyDetails?.modulusLength ?? RSA_BITS.least;
    // With the exponent 1, anybody can sign.
    const exponent = key?.asymmetricKeyDetails?.publicExponent ?? 3n;
    if (!key || exponent < 3n) return { problem: `has a damaged key at keys[${at}]` };
    if (bits < RSA_BITS.least || bits > RSA_BITS.most)
      return { problem: `has ${bits} bits at keys[${at}]; use ${RSA_BITS.least} to ${RSA_BITS.most}` };
    keys.push({ algorithms, pem: key.export({ type: "spki", format: "pem" }).toString() });
  }
  return keys.length > 0 ? keys : { problem: "has no key for RS256, RS384, RS512, ES256, ES384 or ES512" };
}

function algorithmsOf({ kty, use = "sig", alg, crv = "" }: z.output<typeof jwk>): string[] {
  const ofType =
    kty === "RSA" ? ["RS256", "RS384", "RS512"] : kty === "EC" ? [BY_CURVE.get(crv) ?? []].flat() : [];
  return use === "sig" ? ofType.filter((one) => one === (alg ?? one)) : [];
}

export const isWebAddress = (url: string): boolean => /^https?:\/\//.test(url) && URL.canParse(url);
