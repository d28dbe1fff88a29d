// Short ways to write parts of Gateway API's objects.

import { createSign, generateKeyPairSync } from "node:crypto";
import { expect } from "vitest";
import { issueClientCertificates } from "../certificates.ts";

export const GROUP = "gateway.networking.k8s.io";

export const inNetwork = (name = "prod") => ({
  parametersRef: { group: "netloom.dev", kind: "Network", name },
});
export const http = (name, port, more) => ({ name, port, protocol: "HTTP", ...more });
export const https = (name, certificate, more) => ({
  name,
  port: 443,
  protocol: "HTTPS",
  tls: { certificateRefs: [certificate] },
  ...more,
});

export const prefix = (value, more) => ({ path: { type: "PathPrefix", value }, ...more });
export const regex = (value, more) => ({ path: { type: "RegularExpression", value }, ...more });
export const exact = (value, more) => ({ path: { type: "Exact", value }, ...more });
export const pairs = (values) => Object.entries(values).map(([name, value]) => ({ name, value }));
export const to = (name, more) => ({ name, port: 80, ...more });
export const imported = (name, more) =>
  to(name, { group: "multicluster.x-k8s.io", kind: "ServiceImport", ...more });

/** A rule that sends these matches to a Service. */
export const rule = (backend, ...matches) => ({
  matches: matches.length > 0 ? matches : undefined,
  backendRefs: [typeof backend === "string" ? to(backend) : backend],
});

export const redirect = (requestRedirect) => ({ type: "RequestRedirect", requestRedirect });
export const rewrite = (urlRewrite) => ({ type: "URLRewrite", urlRewrite });
export const onRequest = (requestHeaderModifier) => ({
  type: "RequestHeaderModifier",
  requestHeaderModifier,
});
export const onResponse = (responseHeaderModifier) => ({
  type: "ResponseHeaderModifier",
  responseHeaderModifier,
});
export const fullPath = (replaceFullPath) => ({ type: "ReplaceFullPath", replaceFullPath });
export const newPrefix = (replacePrefixMatch) => ({ type: "ReplacePrefixMatch", replacePrefixMatch });

export const encoded = (entries) =>
  Object.fromEntries(
    Object.entries(entries).map(([key, value]) => [key, Buffer.from(value).toString("base64")]),
  );

/** The data of a TLS Secret with this common name. */
export async function certificateFor(name, options) {
  const { cert, key } = (await issueClientCertificates([name], options)).clients[name];
  return encoded({ "tls.crt": cert, "tls.key": key });
}

export const perMinute = (limit, ...counters) => [{ name: "a", rates: [{ limit, window: "1m" }], counters }];
export const bearer = (token) => ({ authorization: `Bearer ${token}` });

export const base64url = (value) =>
  Buffer.from(typeof value === "string" ? value : JSON.stringify(value)).toString("base64url");

/** An issuer of tokens, with a key of its own. */
export function newIssuer(iss = "https://id.example/", alg = "ES256") {
  const { publicKey, privateKey } = generateKeyPairSync(alg.startsWith("ES") ? "ec" : "rsa", {
    namedCurve: "P-256",
    modulusLength: 2048,
  });
  const jwks = JSON.stringify({ keys: [publicKey.export({ format: "jwk" })] });
  const usual = () => ({ iss, aud: "shop", sub: "ann", exp: Math.floor(Date.now() / 1000) + 600 });
  const token = (claims = {}, asText = JSON.stringify) => {
    const signed = `${base64url({ alg })}.${base64url(asText({ ...usual(), ...claims }))}`;
    const signature = createSign("sha256")
      .update(signed)
      .sign({ key: privateKey, dsaEncoding: "ieee-p1363" });
    return `${signed}.${signature.toString("base64url")}`;
  };
  return { token, jwks, spec: { issuer: iss, audiences: ["shop"], jwks } };
}

/** Matches a list of conditions. Each is `true`, or the reason for which it is False. */
export function conditions(expected, observedGeneration = expect.any(Number)) {
  const each = Object.entries(expected).map(([type, outcome]) => {
    const state = outcome === true ? { status: "True" } : { status: "False", reason: outcome };
    return expect.objectContaining({ type, observedGeneration, ...(outcome.status ? outcome : state) });
  });
  return expect.arrayContaining(each);
}
