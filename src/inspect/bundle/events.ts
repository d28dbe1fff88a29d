import type { Kind, KubeObject, ObjectRef } from "../../api/object.ts";
import { GROUP } from "../../api/schema/define.ts";
import type { Lister } from "./lister.ts";
import { REMOVED } from "./scrub.ts";
import { EVENT, KINDS_WITH_CODE } from "./shapes.ts";

/** The core group's form, which every role that reads Events covers. */
interface Event extends KubeObject {
  kind: "Event";
  involvedObject: Partial<ObjectRef> & { apiVersion?: string; kind?: string };
  reason?: string;
  message?: string;
  reportingComponent?: string;
}
const Event: Kind<Event> = { name: "Event", group: "", version: "v1", plural: "events", namespaced: true };

/** Kubernetes' other messages may quote a probe's output, or a hook's command. */
const HARMLESS_REASONS = [
  "Scheduled",
  "FailedScheduling",
  "FailedCreatePodSandBox",
  "NetworkNotReady",
  "BackOff",
];

/** Those about Netloom's kinds, or about an object that `lister` has taken. */
export function listEvents(lister: Lister, isInstallation = false): Promise<boolean> {
  return lister.list(Event, EVENT, (event) => {
    const { apiVersion = "", kind = "", namespace, name = "" } = event.involvedObject;
    const isNetlooms = !isInstallation && apiVersion.startsWith(`${GROUP}/`);
    if (!isNetlooms && !lister.has(kind, { namespace, name })) return false;
    const isHarmless =
      isInstallation ||
      event.reportingComponent?.startsWith(`${GROUP}/`) ||
      HARMLESS_REASONS.includes(event.reason ?? "");
    return isHarmless && !KINDS_WITH_CODE.includes(kind) ? event : { ...event, message: REMOVED };
  });
}
