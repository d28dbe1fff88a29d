// Key sets and certificates. Their keys are new in each run, so use the input that a failure prints, and not its seed.

import assert from "node:assert/strict";
import { createPublicKey, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import * as fc from "fast-check";
import { parseAuthority } from "../../../src/gateway/multicluster/authority.ts";
import { signingKeysOf } from "../../../src/gateway/policy/jwks.ts";
import { keysAddressIn } from "../../../src/gateway/proxy/fetch-keys.ts";
import { authoritiesAt, certificateAt } from "../../../src/gateway/translate/certificates.ts";
import { newAuthority, selfSigned } from "../../../src/util/certificates.ts";
import { UserError } from "../../../src/util/errors.ts";
import { bytesNear, fuzz, jsonNear, textNear, unless } from "../support.ts";

const PAIR = await selfSigned("a.example");
const AUTHORITY = await newAuthority("other");
const EC = createPublicKey(PAIR.cert).export({ format: "jwk" });
const RSA = { kty: "RSA", n: Buffer.alloc(256, 0xc5).toString("base64url"), e: "AQAB" };
const keySet = fc.subarray([EC, RSA, { kty: "oct", k: "AAAA" }], { minLength: 1 }).map((keys) => ({ keys }));
const ISSUER = "https://id.example";
const DISCOVERY = { issuer: ISSUER, jwks_uri: `${ISSUER}/keys` };

function pemNear(pem) {
  const [first, ...body] = pem.trim().split("\n");
  const last = body.pop();
  const inside = bytesNear(fc.constant(Buffer.from(body.join(""), "base64")));
  return fc.oneof(
    inside.map((bytes) => `${first}\n${bytes.toString("base64").replace(/.{64}(?!$)/g, "$&\n")}\n${last}\n`),
    textNear(fc.constant(pem), "-A= \n\r\0"),
  );
}
const ONLY_PEM = /^(-----BEGIN [A-Z ]+-----\n[\w+/=\n]+-----END [A-Z ]+-----\n)+$/;
const GATEWAY = { kind: "Gateway", metadata: { namespace: "shop" } };
const holding = (object) => ({ get: () => object });
const base64 = (text) => Buffer.from(text).toString("base64");

export const properties = {
  "a key set gives a problem, or public keys whose signatures cannot be forged": fuzz(
    400,
    jsonNear(keySet),
    (json) => {
      const keys = signingKeysOf(json);
      if (!Array.isArray(keys)) return assert.match(keys.problem, /^[ -~]+$/);
      for (const { pem, algorithms } of keys) {
        const { modulusLength, publicExponent, namedCurve } = createPublicKey(pem).asymmetricKeyDetails;
        assert(algorithms.every((name) => name.startsWith(namedCurve ? "ES" : "RS")));
        assert(namedCurve || (modulusLength >= 2048 && publicExponent > 1n));
      }
    },
    // With the exponent 1, a message is its own signature.
    ["AQ", ""].map((e) => JSON.stringify({ keys: [{ ...RSA, e }] })),
  ),

  "an OpenID configuration is refused, or is the issuer's own and keeps to TLS": fuzz(
    600,
    jsonNear(fc.constant(DISCOVERY)),
    (json) => {
      const source = { url: `${ISSUER}/.well-known/openid-configuration`, discoveryOf: ISSUER };
      const url = unless(UserError, () => keysAddressIn(json, source));
      if (url === undefined) return assert.notEqual(json, JSON.stringify(DISCOVERY));
      assert.deepEqual([JSON.parse(json).issuer, new URL(url).protocol], [ISSUER, "https:"]);
    },
    [JSON.stringify({ ...DISCOVERY, jwks_uri: "http://id.example/keys" })],
  ),

  "a certificate and its key give a problem, or nothing but PEM that OpenSSL serves": fuzz(
    200,
    fc.oneof(
      fc.tuple(pemNear(PAIR.cert), fc.constant(PAIR.key)),
      fc.tuple(fc.constant(PAIR.cert), pemNear(PAIR.key)),
    ),
    ([cert, key]) => {
      const secret = { kind: "Secret", data: { "tls.crt": base64(cert), "tls.key": base64(key) } };
      const pem = certificateAt(holding(secret), GATEWAY, { name: "tls" }, "Invalid");
      if (typeof pem !== "string")
        return assert(pem.reason === "Invalid" && cert + key !== PAIR.cert + PAIR.key);
      assert.match(pem, ONLY_PEM);
      createSecureContext({ cert: pem, key: pem });
    },
  ),

  "another cluster's authority is refused, or is one certificate of an authority": fuzz(
    150,
    fc.oneof(pemNear(AUTHORITY.cert), pemNear(PAIR.cert)),
    (text) => {
      const pem = parseAuthority(text);
      if (pem === undefined) return assert.notEqual(text, AUTHORITY.cert);
      assert(ONLY_PEM.test(pem) && pem.split("BEGIN").length === 2 && new X509Certificate(pem).ca);
    },
  ),

  "authorities give a problem, or nothing but certificates": fuzz(200, pemNear(PAIR.cert), (text) => {
    const map = { kind: "ConfigMap", data: { "ca.crt": text } };
    const { pem, problem } = authoritiesAt(holding(map), GATEWAY, [{ name: "ca" }], "Invalid");
    if (problem) return assert(pem === "" && text !== PAIR.cert);
    assert(ONLY_PEM.test(pem) && new X509Certificate(pem).raw.length > 0);
  }),
};
