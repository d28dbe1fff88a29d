import { GATEWAY_GROUP } from "../api/gateway-api.ts";
import { PART_PREFIXES } from "../api/part-names.ts";
import { derivedName } from "../controller/children.ts";

export const CONTROLLER_NAME = "netloom.dev/gateway";
export const LATTICE_CONTROLLER = "netloom.dev/lattice";

/** The role of all of a Gateway's children. */
export const ROLE = "gateway";

export const GATEWAY_NAME_LABEL = `${GATEWAY_GROUP}/gateway-name`;

/** A name that suits every kind, Service included. Most of a Gateway's parts have it without a `purpose`. */
export function partName(gateway: string, ...purpose: string[]): string {
  const parts = [PART_PREFIXES.gateway + gateway, ...purpose].map((part) => part.replace(/[.:]+/g, "-"));
  return derivedName(parts, gateway, ...purpose);
}

export const reportName = (gateway: string): string => partName(gateway, "report");

/** Of the Service with this key. */
export const exportNameOf = (service: string): string => service.split("/").toReversed().join(".");

export function namespaceOfBackend(backend = ""): string | undefined {
  return backend.split("/")[1];
}

/** The name of the export behind a backend's ID, if that is an import. */
export function importedBy(backend = ""): string | undefined {
  const service = /^ServiceImport\/(.+):/.exec(backend)?.[1];
  return service && exportNameOf(service);
}
