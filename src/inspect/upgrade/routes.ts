// Which Gateways are Netloom's, and what names them.

import {
  type AnyRoute,
  Gateway,
  GatewayClass,
  HTTPRoute,
  type ObjectReference,
} from "../../api/gateway-api.ts";
import type { HTTPBackendRef } from "../../api/http-route.ts";
import { type KubeObject, keyOf, refKey } from "../../api/object.ts";
import { CONTROLLER_NAME, LATTICE_CONTROLLER } from "../../gateway/names.ts";
import type { Snapshot } from "../snapshot.ts";

export const ON_LINUX = [CONTROLLER_NAME];
export const ON_LATTICE = [LATTICE_CONTROLLER];
export const ANYWHERE = [...ON_LINUX, ...ON_LATTICE];

export function gatewaysOf(objects: Snapshot, controllers: readonly string[]): Gateway[] {
  return objects
    .all(Gateway)
    .filter(({ spec }) =>
      controllers.includes(
        objects.get(GatewayClass, { name: spec.gatewayClassName })?.spec.controllerName ?? "",
      ),
    );
}

export function keyNamedBy({ metadata }: KubeObject, { namespace, name }: ObjectReference): string {
  return refKey({ namespace: namespace ?? metadata.namespace, name });
}

export function namesAny(
  object: KubeObject,
  parents: readonly ObjectReference[] | undefined,
  gateways: readonly Gateway[],
): boolean {
  const keys = parents
    ?.filter(({ kind = Gateway.name }) => kind === Gateway.name)
    .map((one) => keyNamedBy(object, one));
  return gateways.some((gateway) => keys?.includes(keyOf(gateway)));
}

export function routesOn(objects: Snapshot, gateways: readonly Gateway[]): HTTPRoute[] {
  return objects.all(HTTPRoute).filter((route) => namesAny(route, route.spec.parentRefs, gateways));
}

export function backendsOf({ spec: { rules = [] } }: AnyRoute, wanted: string): HTTPBackendRef[] {
  return rules
    .flatMap(({ backendRefs = [] }) => backendRefs)
    .filter(({ kind = "Service" }) => kind === wanted);
}
