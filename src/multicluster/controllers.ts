import { type Controller, inGroup } from "../controller/controller.ts";
import { type ClusterSettings, clusterController, remoteExportCollector } from "./clusters.ts";
import { exportController } from "./export-controller.ts";
import { importController } from "./import-controller.ts";

export function multiclusterControllers(settings: ClusterSettings): Controller[] {
  return inGroup("multicluster", [
    clusterController(settings),
    remoteExportCollector,
    exportController,
    importController(settings.clusterName),
  ]);
}
