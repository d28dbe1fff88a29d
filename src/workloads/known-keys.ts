// The keys under netloom.dev/ that mean something on Kubernetes' own kinds. The chart's policy refuses all others.

import { CLUSTER_ACCESS, CLUSTER_SERVICES, NETWORK, NETWORK_NAMESPACE } from "../api/annotations.ts";
import { PROXY_LABEL, RUNTIME_LABEL } from "../api/workloads.ts";
import { OWNER_LABEL, ROLE_LABEL } from "../controller/children.ts";
import { podAnnotations, serviceAnnotations } from "./annotations.ts";

/** The class in examples/aws selects namespaces by it, and so do the classes that were copied from there. */
const AWS_LABEL = "netloom.dev/aws";

function keys(annotations: object, labels: readonly string[]): string[] {
  return [
    ...Object.keys(annotations).map((key) => `annotation ${key}`),
    ...labels.map((key) => `label ${key}`),
  ];
}

export const KNOWN_KEYS = {
  Pod: keys(podAnnotations.shape, [PROXY_LABEL, RUNTIME_LABEL]),
  Service: keys(serviceAnnotations.shape, [OWNER_LABEL, ROLE_LABEL, PROXY_LABEL, RUNTIME_LABEL]),
  Namespace: keys({ [CLUSTER_SERVICES]: true }, [NETWORK, NETWORK_NAMESPACE, CLUSTER_ACCESS, AWS_LABEL]),
};
