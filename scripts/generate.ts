// Writes every generated file. With --check, fails if one is stale instead.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { stringify } from "yaml";
import { KINDS } from "../src/api/kinds.ts";
import { toCustomResourceDefinition } from "../src/api/schema/crd.ts";
import { iamPolicy, latticeIamPolicy } from "../src/aws/iam.ts";
import { packageVersion } from "../src/util/package.ts";
import { KNOWN_KEYS } from "../src/workloads/known-keys.ts";
import { renderAlerts } from "./chart/alerts.ts";
import { plainManifest } from "./chart/manifest.ts";
import { roles } from "./chart/rbac.ts";
import { valuesSchema, valuesYaml } from "./chart/values.ts";
import { capacity } from "./dashboards/capacity.ts";
import { controllers } from "./dashboards/controllers.ts";
import { dataPlane } from "./dashboards/data-plane.ts";
import { gateways } from "./dashboards/gateways.ts";
import { CONFORMANCE_REPORT, renderFeatures } from "./features.ts";
import { renderReference } from "./reference.ts";

const CHART = "deploy/chart";
const DASHBOARDS = `${CHART}/generated/dashboards`;

const isCheck = process.argv.includes("--check");
const wanted = new Set<string>();
const stale: string[] = [];

function emit(path: string, text: string): void {
  wanted.add(path);
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  if (isCheck) stale.push(path);
  else writeFileSync(path, text);
}

function removeLeftOvers(folder: string): void {
  for (const path of readdirSync(folder).map((name) => `${folder}/${name}`)) {
    if (wanted.has(path)) continue;
    if (isCheck) stale.push(path);
    else rmSync(path);
  }
}

const header = (source: string): string => `# Generated from ${source} by \`npm run generate\`.\n`;
const toJson = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;

// YAML 1.1 is what kubectl reads, so words such as `on` and `y` get their quotes.
const toYaml = (source: string, ...documents: unknown[]): string =>
  header(source) +
  documents
    .map((one) => stringify(one, { aliasDuplicateObjects: false, lineWidth: 0, version: "1.1" }))
    .join("---\n");

for (const kind of KINDS)
  emit(`crds/${kind.plural}.yaml`, toYaml("src/api", toCustomResourceDefinition(kind)));
emit("docs/reference/api.md", renderReference(KINDS));
emit("docs/reference/alerts.md", renderAlerts());
emit("src/gateway/status/features.ts", renderFeatures(readFileSync(CONFORMANCE_REPORT, "utf8")));
emit("deploy/aws-iam-policy.json", toJson(iamPolicy()));
emit("deploy/aws-lattice-iam-policy.json", toJson(latticeIamPolicy()));

emit(
  `${CHART}/Chart.yaml`,
  toYaml("package.json", {
    apiVersion: "v2",
    name: "netloom",
    description: "Gives each tenant a cloud-style network",
    version: packageVersion(),
    appVersion: packageVersion(),
    // The first with field selectors on custom resources turned on.
    kubeVersion: ">=1.31.0-0",
  }),
);
emit(`${CHART}/values.yaml`, `${header("scripts/chart/values.ts")}\n${valuesYaml()}`);
emit(`${CHART}/values.schema.json`, toJson(valuesSchema()));
emit(`${CHART}/generated/rbac.yaml`, toYaml("what the controllers declare", roles()));
emit(`${CHART}/generated/keys.yaml`, toYaml("src/workloads/known-keys.ts", KNOWN_KEYS));
emit(
  `${CHART}/generated/crds.jsonl`,
  KINDS.map((kind) => `${JSON.stringify(toCustomResourceDefinition(kind))}\n`).join(""),
);
for (const [name, dashboard] of Object.entries({ capacity, controllers, "data-plane": dataPlane, gateways }))
  emit(`${DASHBOARDS}/${name}.json`, toJson(dashboard));
for (const folder of ["crds", DASHBOARDS]) removeLeftOvers(folder);

// Last, since Helm reads the files above.
emit("deploy/netloom.yaml", toYaml(CHART, ...(await plainManifest())));

if (stale.length > 0) {
  console.error(`Out of date: ${stale.join(", ")}. Run \`npm run generate\`.`);
  process.exitCode = 1;
}
