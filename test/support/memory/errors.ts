import { ApiError } from "../../../src/kube/errors.ts";

const refusal = (code, reason, message, details) => new ApiError({ code, reason, message, details });
const resourceOf = ({ plural, group }) => (group ? `${plural}.${group}` : plural);

export const noSuchPath = () => ApiError.from(404, "404 page not found");

export const notFound = (kind, name) =>
  refusal(404, "NotFound", `${resourceOf(kind)} "${name}" not found`, { name });

export const alreadyExists = (kind, name) =>
  refusal(409, "AlreadyExists", `${resourceOf(kind)} "${name}" already exists`, { name });

export const conflict = (kind, name, field) =>
  refusal(409, "Conflict", `${resourceOf(kind)} "${name}" has another ${field}`, { name });

export const invalid = (kind, name, why) =>
  refusal(422, "Invalid", `${kind.name} "${name}" is invalid: ${why}`, { name });

export const badRequest = (why) => refusal(400, "BadRequest", why);

export const namespaceTerminating = (namespace) =>
  refusal(403, "Forbidden", `namespace ${namespace} is being terminated`, {
    causes: [{ reason: "NamespaceTerminating" }],
  });

/** A TypeError, which the operator logs with its stack, so the test fails even if the request is tried again. */
export const unsupported = (what) => new TypeError(`the in-memory API server does not support ${what}`);
