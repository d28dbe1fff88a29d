import { KeyObject, webcrypto } from "node:crypto";
import {
  BasicConstraintsExtension,
  SubjectAlternativeNameExtension,
  X509CertificateGenerator,
} from "../../src/util/x509.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const RSA = {
  name: "RSASSA-PKCS1-v1_5",
  modulusLength: 2048,
  publicExponent: new Uint8Array([1, 0, 1]),
  hash: "SHA-256",
};
const newKeys = (algorithm = ALGORITHM) => webcrypto.subtle.generateKey(algorithm, true, ["sign", "verify"]);

const alternativeName = (value) => ({ type: value.includes(":") ? "url" : "dns", value });

/** A certificate authority, and a client certificate from it for each of these users. Servers' have `names`. */
export async function issueClientCertificates(users, { names, isRsa } = {}) {
  const keys = await newKeys();
  const notBefore = new Date(Date.now() - 60_000);
  const extensions = [new BasicConstraintsExtension(true, undefined, true)];
  const authority = await X509CertificateGenerator.createSelfSigned({
    name: "CN=test-ca",
    keys,
    notBefore,
    extensions,
  });

  const clients = {};
  for (const user of users) {
    const { publicKey, privateKey } = await newKeys(isRsa ? RSA : ALGORITHM);
    const certificate = await X509CertificateGenerator.create({
      subject: `CN=${user}`,
      issuer: authority.subject,
      publicKey,
      signingKey: keys.privateKey,
      extensions: names && [new SubjectAlternativeNameExtension(names.map(alternativeName))],
      notBefore,
    });
    clients[user] = {
      cert: certificate.toString("pem"),
      key: KeyObject.from(privateKey).export({ type: "pkcs8", format: "pem" }),
    };
  }
  return { authority: authority.toString("pem"), clients };
}
