// What BackendTLSPolicies ask of connections to Services.

import { Namespace } from "../../api/builtin.ts";
import { BackendTLSPolicy, ReferenceGrant } from "../../api/gateway-api.ts";
import { ConfigMap, Secret } from "../../api/gateway-parts.ts";
import { isTerminating, keyNear, keyOf } from "../../api/object.ts";
import { Service } from "../../api/workloads.ts";
import { type ConditionResult, stalled, waiting } from "../../controller/condition-result.ts";
import { index } from "../../kube/collection.ts";
import type { Reader } from "../../kube/reader.ts";
import { view } from "../../kube/view.ts";
import { by, nonEmpty, unique } from "../../util/collections.ts";
import { digest } from "../../util/hash.ts";
import { HOSTNAME, isWildcard } from "../hostnames.ts";
import type { BackendTls } from "../model.ts";
import { type Backend, needsTls } from "./backends.ts";
import { authoritiesAt } from "./certificates.ts";

export interface TlsClaim {
  key: string;
  createdAt: string;
  targets: { service: string; portName?: string }[];
  /** Null if it is refused. Its targets then get no connections. */
  tls: BackendTls | null;
  authorities?: string;
  refusal?: ConditionResult;
  unresolved?: ConditionResult;
}

export const tlsClaims = view(BackendTLSPolicy, {
  name: "BackendTLSPolicy claims",
  reads: [ConfigMap, Secret, ReferenceGrant, Namespace],
  derive(policy, read): TlsClaim | undefined {
    if (isTerminating(policy)) return undefined;
    const { hostname, caCertificateRefs = [], subjectAltNames = [] } = policy.spec.validation;
    const { pem, problem } = authoritiesAt(read, policy, caCertificateRefs, "InvalidKind");
    const hasNone = caCertificateRefs.length > 0 && pem === "";
    const refusal = hasNone
      ? waiting("NoValidCACertificate", `its backends get no requests: ${problem?.message}`)
      : whyInvalid(policy);
    const names = subjectAltNames.map(({ type, hostname: name = "", uri = "" }): ["DNS" | "URI", string] =>
      type === "URI" ? ["URI", uri] : ["DNS", name],
    );
    return {
      key: keyOf(policy),
      createdAt: policy.metadata.creationTimestamp,
      targets: policy.spec.targetRefs
        .filter(({ group = "", kind }) => group === Service.group && kind === Service.name)
        .map(({ name, sectionName }) => ({ service: keyNear(policy, name), portName: sectionName })),
      tls: refusal ? null : { hostname, authorities: pem ? digest(pem) : undefined, names: nonEmpty(names) },
      authorities: pem || undefined,
      refusal,
      unresolved: problem,
    };
  },
});

function whyInvalid({ spec: { validation, options = {} } }: BackendTLSPolicy): ConditionResult | undefined {
  const { hostname, caCertificateRefs = [], wellKnownCACertificates } = validation;
  const why = [
    (!HOSTNAME.test(hostname) || isWildcard(hostname)) && "validation.hostname must be a DNS name",
    caCertificateRefs.length === 0 &&
      wellKnownCACertificates !== "System" &&
      "it needs caCertificateRefs, or wellKnownCACertificates: System",
    Object.keys(options).length > 0 && "its options mean nothing here, so remove them",
  ].find((one) => typeof one === "string");
  return why === undefined ? undefined : stalled("Invalid", `its backends get no requests: ${why}`);
}

const claimsByService = index(tlsClaims, ({ targets }) => unique(targets.map(({ service }) => service)));

/** The oldest policy for that port of a Service, or without a port, for all of it. */
export function tlsHolderOf(
  read: Reader<TlsClaim>,
  service: string,
  portName?: string,
): TlsClaim | undefined {
  return read
    .list(claimsByService, service)
    .filter(({ targets }) => targets.some((one) => one.service === service && one.portName === portName))
    .sort(
      by(
        ({ createdAt }) => createdAt,
        ({ key }) => key,
      ),
    )[0];
}

export function withTls(read: Reader<TlsClaim>, backend: Backend): Backend | ConditionResult {
  const { kind, key, portName, appProtocol } = backend;
  const claim = kind === "Service" ? (tlsHolderOf(read, key, portName) ?? tlsHolderOf(read, key)) : undefined;
  if (claim) return { ...backend, tls: claim.tls, authorities: claim.authorities };
  return needsTls(backend)
    ? waiting("UnsupportedProtocol", `${kind} ${key} speaks ${appProtocol}; give it a BackendTLSPolicy`)
    : backend;
}
