import { annotationOf, POD } from "../../api/annotations.ts";
import { Namespace } from "../../api/builtin.ts";
import { Gateway } from "../../api/gateway-api.ts";
import { ConfigMap } from "../../api/gateway-parts.ts";
import { NetworkInterface } from "../../api/network-interface.ts";
import { keyNear } from "../../api/object.ts";
import { index } from "../../kube/collection.ts";
import { view } from "../../kube/view.ts";
import { servingPods } from "../../network/load-balancer/service.ts";
import { unique } from "../../util/collections.ts";
import { labelledNetworkOf } from "../../workloads/members.ts";
import { partName, reportName } from "../names.ts";
import { type Report, readReport } from "../wire.ts";
import { interfacesOfPod } from "./members.ts";

export interface Fleet {
  /** What each proxy that gets new connections has in force. */
  proxies: (Report & { pod: string })[];
}

const SILENT: Report = { generation: 0, stamps: [] };

const servingByService = index(servingPods, ({ serviceKey }) => serviceKey);
const podOf = (nic: NetworkInterface): { pod?: string } => ({ pod: annotationOf(nic, POD) });

export const fleets = view(Gateway, {
  name: "proxy fleets",
  reads: [servingPods, NetworkInterface, ConfigMap, Namespace],
  derive(gateway, read): Fleet {
    const { name } = gateway.metadata;
    const reports = new Map(
      Object.entries(read.get(ConfigMap, keyNear(gateway, reportName(name)))?.data ?? {}),
    );
    const labelled = labelledNetworkOf(read, gateway.metadata.namespace);
    const pods = read
      .list(servingByService, keyNear(gateway, partName(name)))
      .filter(({ isDraining }) => !isDraining)
      .flatMap(({ uid }) => interfacesOfPod(read, keyNear(gateway, uid), labelled, podOf))
      .flatMap(({ pod }) => pod ?? []);
    return {
      proxies: unique(pods)
        .sort()
        .map((pod) => ({ ...(readReport(reports.get(pod)) ?? SILENT), pod })),
    };
  },
});

/** Why the API server refuses a part of a Gateway, by the Gateway's key. */
export const refusedParts = view<string>("refused parts of Gateways");
