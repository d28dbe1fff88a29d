import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import { ENTRIES, type Secret, textOf } from "../../api/gateway-parts.ts";
import { memoize } from "../../util/collections.ts";
import { attempt, messageOf } from "../../util/errors.ts";

const MAX_PEM_LENGTH = 32_768;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const CURVES = new Set(["prime256v1", "secp384r1", "secp521r1"]);

export type Bundle = { pem: string } | { problem: string };

/** A Secret's chain and key, written afresh. One that a proxy would refuse must be caught here, or it stops the rest. */
export const bundleOf = memoize((secret: Secret): Bundle => {
  const [chainText, keyText] = [ENTRIES.chain, ENTRIES.key].map((entry) => textOf(secret, entry));
  if (!chainText || !keyText) return { problem: `needs both ${ENTRIES.chain} and ${ENTRIES.key}` };
  if (chainText.length + keyText.length > MAX_PEM_LENGTH)
    return { problem: `has more than ${MAX_PEM_LENGTH / 1024} KiB of PEM` };

  const chain = attempt(() => (chainText.match(CERTIFICATE) ?? []).map((pem) => new X509Certificate(pem)));
  const key = attempt(() => createPrivateKey(keyText));
  if (!chain?.[0]) return { problem: `has no PEM certificate in ${ENTRIES.chain}` };
  if (!key) return { problem: `has no unencrypted PEM key in ${ENTRIES.key}` };
  if (!isUsual(key)) return { problem: "has a key that is neither RSA nor on P-256, P-384 or P-521" };
  if (!chain[0].checkPrivateKey(key)) return { problem: "has a key that is not its first certificate's" };

  const pems = { cert: chain.join(""), key: key.export({ type: "pkcs8", format: "pem" }).toString() };
  try {
    createSecureContext({ ...pems, ciphers: "DEFAULT:@SECLEVEL=2" });
    return { pem: pems.cert + pems.key };
  } catch (error) {
    return { problem: `is refused by OpenSSL: ${messageOf(error)}` };
  }
});

function isUsual({ asymmetricKeyType, asymmetricKeyDetails }: KeyObject): boolean {
  return asymmetricKeyType === "rsa" || CURVES.has(asymmetricKeyDetails?.namedCurve ?? "");
}
