import { type Code, ServedFunction } from "../../../api/function.ts";
import { ConfigMap } from "../../../api/gateway-parts.ts";
import { type Kind, keyNear, refKey } from "../../../api/object.ts";
import { Package } from "../../../api/package.ts";
import { RUNTIME_LABEL } from "../../../api/workloads.ts";
import { controllerOf } from "../../../controller/children.ts";
import { ALL, everything } from "../../../kube/collection.ts";
import type { Reader } from "../../../kube/reader.ts";
import * as wire from "../wire.ts";

export interface Identity {
  namespace: string;
  runtime: string;
  podUid: string;
}

/** The kinds that a replica reads, narrowed to its Runtime. */
export interface RuntimeKinds {
  Function: Kind<ServedFunction>;
  Package: Kind<Package>;
  Part: Kind<ConfigMap>;
  /** The key of the ConfigMap with the Runtime's settings, pins and reports. */
  sharedKey: string;
}

export function kindsFor({ namespace, runtime }: Identity): RuntimeKinds {
  const scope = { namespace, fieldSelector: `spec.runtimeRef.name=${runtime}` };
  return {
    Function: { ...ServedFunction, scope },
    Package: { ...Package, scope },
    Part: { ...ConfigMap, scope: { namespace, labelSelector: `${RUNTIME_LABEL}=${runtime}` } },
    sharedKey: refKey({ namespace, name: wire.partName(runtime) }),
  };
}

export interface RuntimeObjects {
  settings: wire.Settings;
  functions: { served: ServedFunction; lastGood?: Code }[];
  packages: { wanted: Package; pin?: wire.Pin }[];
  othersReports: wire.Report[];
}

/** Nothing without the Runtime's settings. */
export function readObjects(
  read: Reader<ServedFunction | Package | ConfigMap>,
  kinds: RuntimeKinds,
  podUid: string,
): RuntimeObjects | undefined {
  const shared = read.get(kinds.Part, kinds.sharedKey);
  const settings = wire.readSettings(shared, wire.SETTINGS_ENTRY);
  if (!settings) return undefined;

  // Never that of an earlier Function of its name.
  const lastGoodOf = (served: ServedFunction): Code | undefined => {
    const kept = read.get(kinds.Part, keyNear(served, wire.lastGoodName(served.metadata.name)));
    return kept && controllerOf(kept)?.uid === served.metadata.uid
      ? wire.readCode(kept, wire.CODE_ENTRY)
      : undefined;
  };
  const others = Object.keys(shared?.data ?? {}).filter(
    (entry) => entry !== wire.reportEntry(podUid) && entry.startsWith(wire.reportEntry("")),
  );
  return {
    settings,
    functions: wire
      .admittedFunctions(read.list(everything(kinds.Function), ALL))
      .map((served) => ({ served, lastGood: lastGoodOf(served) })),
    packages: wire
      .admittedPackages(read.list(everything(kinds.Package), ALL))
      .map((wanted) => ({ wanted, pin: wire.readPin(shared, wire.pinEntry(wanted)) })),
    othersReports: others.map((entry) => wire.readReport(shared, entry) ?? {}),
  };
}
