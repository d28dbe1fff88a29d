// Each cluster has one certificate authority. It issues a certificate to each export, and to each Gateway that imports one.

import { X509Certificate } from "node:crypto";
import { ENTRIES, type Secret, textOf } from "../../api/gateway-parts.ts";
import { AUTHORITY_SECRET, AuthoritySecret } from "../../api/multicluster.ts";
import { type KubeObject, refKey } from "../../api/object.ts";
import type { Context } from "../../controller/context.ts";
import type { ItemOf } from "../../kube/reader.ts";
import {
  type CertificateRequest,
  DAY_MS,
  issue,
  type KeyPair,
  newAuthority,
} from "../../util/certificates.ts";
import { by, groupBy, unique } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import { digest } from "../../util/hash.ts";
import type { MutualTls } from "../model.ts";
import { exportNameOf } from "../names.ts";
import { type EXPORTER_READS, exportersOf } from "./publications.ts";

const LIFETIME_MS = 7 * DAY_MS;
/** The operator may be down for this long before one expires. */
const RENEW_BEFORE_MS = 6 * DAY_MS;

function authorityOf(ctx: Context<Secret, never>): KeyPair | undefined {
  const secret = ctx.get(
    AuthoritySecret,
    refKey({ namespace: ctx.operatorNamespace, name: AUTHORITY_SECRET }),
  );
  return secret && { cert: textOf(secret, ENTRIES.chain) ?? "", key: textOf(secret, ENTRIES.key) ?? "" };
}

export async function ensureAuthority(ctx: Context<Secret, Secret>): Promise<KeyPair> {
  const present = authorityOf(ctx);
  if (present) return present;
  // TLS libraries look an authority up by its name, so no two may share one.
  const authority = await newAuthority(`netloom-${crypto.randomUUID()}`);
  await ctx.create(AuthoritySecret, {
    metadata: { namespace: ctx.operatorNamespace, name: AUTHORITY_SECRET },
    data: { [ENTRIES.chain]: btoa(authority.cert), [ENTRIES.key]: btoa(authority.key) },
  });
  return authority;
}

/** Another cluster's text, written anew so that HAProxy gets only what it can load. Nothing if it is no authority. */
export function parseAuthority(pem: string): string | undefined {
  const certificate = attempt(() => new X509Certificate(pem));
  return certificate?.ca ? certificate.toString() : undefined;
}

/** Stands for a ServiceExport or a Gateway in a certificate. */
export const idOf = (uid: string): string => digest(uid);

interface Needs {
  /** Each exported Service's key, with the UIDs of its ServiceExports. */
  services: readonly { key: string; uids: readonly string[] }[];
  usage: CertificateRequest["usage"];
  /** The ID of the Gateway that a client certificate is for. */
  gateway?: string;
  /** The authorities of other clusters. */
  trusted: readonly string[];
}

/** Keeps each certificate of `present` until it is due for renewal. */
export async function mutualTlsFor(
  ctx: Pick<Context<never, never>, "now" | "wakeAt">,
  authority: KeyPair,
  { services, usage, gateway, trusted }: Needs,
  present: MutualTls | undefined,
): Promise<MutualTls> {
  const { publicKey } = new X509Certificate(authority.cert);
  const certificates: MutualTls["certificates"] = {};
  for (const { key, uids } of services.toSorted(by((one) => one.key))) {
    const name = exportNameOf(key);
    const subject = [
      `CN=${name}`,
      `OU=${uids.map(idOf).sort().join(".")}`,
      ...(gateway ? [`O=${gateway}`] : []),
    ];
    const renewalOf = (pem: string): number => {
      const certificate = attempt(() => new X509Certificate(pem));
      const isRight = certificate?.verify(publicKey) && certificate.subject === subject.join("\n");
      return certificate && isRight ? Date.parse(certificate.validTo) - RENEW_BEFORE_MS : 0;
    };
    let pem = present?.certificates[name] ?? "";
    let renewAt = renewalOf(pem);
    if (renewAt <= ctx.now) {
      const pair = await issue(authority, { subject: subject.join(", "), usage, lifetimeMs: LIFETIME_MS });
      pem = pair.cert + pair.key;
      renewAt = renewalOf(pem);
    }
    certificates[name] = pem;
    ctx.wakeAt(renewAt);
  }
  const authorities = unique([authority.cert, ...trusted]).flatMap((pem) => parseAuthority(pem) ?? []);
  return { authorities: authorities.sort().join(""), certificates };
}

/** For a Gateway whose backends import these Services. Nothing if none of them is exported. */
export async function importTls(
  ctx: Context<Secret | ItemOf<typeof EXPORTER_READS>, never>,
  { metadata }: KubeObject,
  imported: readonly string[],
  present: () => MutualTls | undefined,
): Promise<MutualTls | undefined> {
  const exporters = imported.flatMap((key) => exportersOf(ctx, key).map((one) => ({ ...one, key })));
  const authority = exporters.length > 0 && authorityOf(ctx);
  if (!authority) return undefined;
  const services = [...groupBy(exporters, ({ key }) => key)].map(([key, own]) => ({
    key,
    uids: own.map(({ uid = "" }) => uid),
  }));
  const trusted = exporters.flatMap((one) => one.authority ?? []);
  return mutualTlsFor(
    ctx,
    authority,
    { services, usage: "clientAuth", gateway: idOf(metadata.uid), trusted },
    present(),
  );
}
