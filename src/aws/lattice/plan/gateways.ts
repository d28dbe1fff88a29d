import { Namespace } from "../../../api/builtin.ts";
import { Gateway, GatewayClass } from "../../../api/gateway-api.ts";
import { Network } from "../../../api/network.ts";
import { type LatticeTerms, NetworkClass } from "../../../api/network-class.ts";
import { hasFinalizer, isTerminating, specOf } from "../../../api/object.ts";
import { type ConditionResult, stalled, waiting } from "../../../controller/condition-result.ts";
import { LATTICE_CONTROLLER } from "../../../gateway/names.ts";
import {
  type GatewayNetwork,
  type GatewayPlan,
  networkOf,
  planGateway,
  wrongParameters,
} from "../../../gateway/translate/gateways.ts";
import { BAD_CERTIFICATE, type ListenerTerms, planListeners } from "../../../gateway/translate/listeners.ts";
import type { Reader } from "../../../kube/reader.ts";
import { view } from "../../../kube/view.ts";
import { isOffered } from "../../../network/cloud/offers.ts";
import { CLOUD_FINALIZER } from "../../../network/cloud/provision.ts";
import { termsOf } from "./pools.ts";

export const CERTIFICATE_OPTION = "netloom.dev/certificate-arn";

/** Its listeners' certificates are ARNs. */
const KINDS = new Map(["HTTP", "HTTPS"].map((protocol) => [protocol, ["HTTPRoute"] as const]));

export interface LatticePlan extends GatewayPlan {
  /** Its Network's, if that offers Lattice. */
  className?: string;
}

/** The Gateways that Lattice serves. */
export const latticePlans = view(Gateway, {
  name: "Lattice gateway plans",
  reads: [GatewayClass, Namespace, Network, NetworkClass],
  derive(gateway, read): LatticePlan | undefined {
    const found = read.get(GatewayClass, gateway.spec.gatewayClassName, specOf);
    // A class that is missing may come back.
    if (found ? found.spec.controllerName !== LATTICE_CONTROLLER : !hasFinalizer(gateway, CLOUD_FINALIZER))
      return undefined;

    const network = networkOf(read, gateway);
    const className = "reason" in network ? undefined : network.spec.className;
    const terms = className === undefined ? undefined : termsOf(read, className);
    const listeners = planListeners(gateway, withAcm(read, gateway, className));
    const usable = "reason" in network ? network : (whyNotOn(network, terms) ?? network);
    const plan = planGateway(gateway, found, usable, listeners);
    return {
      ...plan,
      refusal: plan.refusal ?? whyUnsupported(gateway),
      className: terms && className,
    };
  },
});

function whyNotOn(network: GatewayNetwork, terms: LatticeTerms | undefined): ConditionResult | undefined {
  const { className } = network.spec;
  if (className === undefined)
    return wrongParameters("names a Network on Linux nodes, and Lattice needs a VPC");
  if (!terms)
    return wrongParameters(
      `names a Network whose class ${className} has no spec.lattice; ask an administrator`,
    );
  return isTerminating(network) ? wrongParameters("names a Network that is being deleted") : undefined;
}

function whyUnsupported(gateway: Gateway): ConditionResult | undefined {
  const {
    addresses = [],
    tls,
    allowedListeners,
    infrastructure: { labels, annotations } = {},
  } = gateway.spec;
  if (isTerminating(gateway)) return waiting("Invalid", "it is being deleted");
  if (addresses.length > 0)
    return stalled("UnsupportedAddress", "Lattice chooses a DNS name for each route; remove spec.addresses");
  if (tls?.frontend || tls?.backend || (allowedListeners?.namespaces?.from ?? "None") !== "None")
    return stalled(
      "UnsupportedValue",
      "on Lattice, spec.tls and spec.allowedListeners are not supported; remove them",
    );
  if (Object.keys({ ...labels, ...annotations }).length === 0) return undefined;
  return stalled(
    "UnsupportedValue",
    "it has no Pods to label or annotate; remove those from spec.infrastructure",
  );
}

/** The account's certificates are all tenants', so a class says which is whose. */
function withAcm(
  read: Reader<NetworkClass | Namespace>,
  { metadata }: Gateway,
  className: string | undefined,
): ListenerTerms {
  return {
    kinds: KINDS,
    options: [CERTIFICATE_OPTION],
    terminate({ tls }) {
      if (tls?.certificateRefs?.length)
        return {
          problem: stalled(
            BAD_CERTIFICATE,
            `Lattice cannot use Secrets; name a certificate in the tls.options ${CERTIFICATE_OPTION}`,
          ),
        };
      const arn = tls?.options?.[CERTIFICATE_OPTION];
      if (arn === undefined) return { certificates: [] };
      // A VPC that is on offer is no certificate.
      if (
        className !== undefined &&
        arn.startsWith("arn:") &&
        isOffered(read, className, arn, metadata.namespace)
      )
        return { certificates: [arn] };
      return {
        problem: waiting(
          BAD_CERTIFICATE,
          "the NetworkClass does not offer that certificate to this namespace; ask an administrator",
        ),
      };
    },
  };
}
