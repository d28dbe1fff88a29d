import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { createSecureContext } from "node:tls";
import type { Namespace } from "../../api/builtin.ts";
import type { ObjectReference, ReferenceGrant } from "../../api/gateway-api.ts";
import { ConfigMap, ENTRIES, Secret, textOf } from "../../api/gateway-parts.ts";
import { refKey } from "../../api/object.ts";
import { type ConditionResult, stalled, waiting } from "../../controller/condition-result.ts";
import type { Reader } from "../../kube/reader.ts";
import { memoize } from "../../util/collections.ts";
import { attempt, messageOf } from "../../util/errors.ts";
import { type Referrer, targetOf, whyNotGranted } from "./grants.ts";

const MAX_PEM_LENGTH = 32_768;
const MAX_AUTHORITIES_LENGTH = 65_536;
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const CURVES = new Set(["prime256v1", "secp384r1", "secp521r1"]);

type Bundle = { pem: string } | { problem: string };

/** A Secret's chain and key, written afresh. One that a proxy would refuse must be caught here, or it stops the rest. */
const bundleOf = memoize((secret: Secret): Bundle => {
  const [chainText, keyText] = [ENTRIES.chain, ENTRIES.key].map((entry) => textOf(secret, entry));
  if (!chainText || !keyText) return { problem: `needs both ${ENTRIES.chain} and ${ENTRIES.key}` };
  if (chainText.length + keyText.length > MAX_PEM_LENGTH)
    return { problem: `has more than ${MAX_PEM_LENGTH / 1024} KiB of PEM` };

  const chain = certificatesIn(chainText);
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

function certificatesIn(text: string): X509Certificate[] | undefined {
  return attempt(() => (text.match(CERTIFICATE) ?? []).map((pem) => new X509Certificate(pem)));
}

export type CertificateReader = Reader<Secret | ConfigMap | ReferenceGrant | Namespace>;

/** A chain and its key as PEM, or a result with this reason. */
export function certificateAt(
  read: CertificateReader,
  from: Referrer,
  reference: ObjectReference,
  reason: string,
): string | ConditionResult {
  const target = targetOf(from, reference, Secret.name);
  if (target.group !== Secret.group || target.kind !== Secret.name)
    return stalled(reason, `${target.name} must be a Secret, of the core group`);
  const refusal = whyNotGranted(read, from, target);
  if (refusal) return refusal;
  const secret = read.get(Secret, refKey(target));
  const bundle = secret ? bundleOf(secret) : { problem: "does not exist, or has no certificate" };
  return "pem" in bundle ? bundle.pem : waiting(reason, `Secret ${refKey(target)} ${bundle.problem}`);
}

const authoritiesIn = memoize((object: Secret | ConfigMap): Bundle => {
  const entry = ENTRIES.authorities;
  const text = (object.kind === "Secret" ? textOf(object, entry) : object.data?.[entry]) ?? "";
  if (text.length > MAX_AUTHORITIES_LENGTH)
    return { problem: `has more than ${MAX_AUTHORITIES_LENGTH / 1024} KiB in ${entry}` };
  const pem = certificatesIn(text)?.join("");
  return pem ? { pem } : { problem: `has no PEM certificate in ${entry}, or a damaged one` };
});

/** The authorities of the references that resolve, as PEM, and what is wrong with the first that does not. */
export function authoritiesAt(
  read: CertificateReader,
  from: Referrer,
  references: readonly ObjectReference[],
  wrongKind: string,
): { pem: string; problem?: ConditionResult } {
  const found = references.map((reference): string | ConditionResult => {
    const target = targetOf(from, reference, ConfigMap.name);
    const kind = [ConfigMap, Secret].find(
      ({ group, name }) => group === target.group && name === target.kind,
    );
    if (!kind) return stalled(wrongKind, `${target.name} must be a ConfigMap or a Secret, of the core group`);
    const refusal = whyNotGranted(read, from, target);
    if (refusal) return refusal;
    const object = read.get<Secret | ConfigMap>(kind, refKey(target));
    const bundle = object
      ? authoritiesIn(object)
      : { problem: `does not exist, or has no ${ENTRIES.authorities}` };
    return "pem" in bundle
      ? bundle.pem
      : waiting("InvalidCACertificateRef", `${kind.name} ${refKey(target)} ${bundle.problem}`);
  });
  return {
    pem: found.filter((one) => typeof one === "string").join(""),
    problem: found.find((one) => typeof one !== "string"),
  };
}
