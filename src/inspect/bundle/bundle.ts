// What a bug report needs. Nothing here reads a Secret or a ConfigMap.

import type { Scope } from "../../api/object.ts";
import { ApiError } from "../../kube/errors.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { packageVersion } from "../../util/package.ts";
import { audit, auditLines } from "../audit/audit.ts";
import { toJson, toText } from "../output.ts";
import type { ClusterReader } from "../reader.ts";
import { readOverview } from "../status/overview.ts";
import { statusLines } from "../status/tree.ts";
import { Contents } from "./contents.ts";
import { listEvents } from "./events.ts";
import { collectInstallation } from "./installation.ts";
import { Lister } from "./lister.ts";
import { listObjects } from "./objects.ts";
import { REMOVED, scrub } from "./scrub.ts";
import { KINDS_WITH_CODE } from "./shapes.ts";

const SETTLE_MS = 3000;

export interface BundleOptions {
  /** Without one, all of them. */
  namespace?: string;
  /** Where Netloom's own workloads are. */
  installation: Scope;
}

export async function collectBundle(
  reader: ClusterReader,
  { namespace, installation }: BundleOptions,
): Promise<Contents> {
  const contents = new Contents();
  const versions = {
    time: new Date().toISOString(),
    command: {
      netloom: packageVersion(),
      node: process.version,
      platform: `${process.platform}/${process.arch}`,
    },
    kubernetes: await serverVersion(reader, contents),
  };
  contents.add("versions.json", toJson(versions));
  await contents.collect("status.txt", () => statusText(reader, namespace));
  await contents.collect("audit.txt", async () => {
    const result = await audit(reader, { namespace, settleMs: SETTLE_MS, cloud: false });
    return scrub(toText(auditLines(result), false));
  });
  await collectInstallation(reader, contents, installation);
  const lister = new Lister(reader, contents, "objects", { namespace });
  await listObjects(lister, namespace);
  await listEvents(lister);
  return contents;
}

/** It is the first request. If the cluster is away or does not know the caller, every other would fail too. */
function serverVersion(reader: ClusterReader, contents: Contents): Promise<unknown> {
  return reader.request({ method: "GET", path: "/version" }).catch((error: unknown) => {
    if (!(error instanceof ApiError) || error.code === 401)
      throw new UserError(`cannot read the cluster: ${messageOf(error)}`);
    contents.lack("Kubernetes' version", error.message);
  });
}

async function statusText(reader: ClusterReader, namespace: string | undefined): Promise<string> {
  const overview = await readOverview(reader, namespace);
  const notReady = overview.notReady.map((one) =>
    KINDS_WITH_CODE.includes(one.kind) ? { ...one, message: REMOVED } : one,
  );
  const scope = namespace ? `the namespace ${namespace}` : "any namespace";
  return scrub(toText(statusLines({ ...overview, notReady }, scope, Number.POSITIVE_INFINITY), false));
}
