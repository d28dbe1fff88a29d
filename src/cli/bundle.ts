import { existsSync } from "node:fs";
import type { Command } from "commander";
import { UserError } from "../util/errors.ts";
import { counted } from "../util/text.ts";
import { addInspection, answer, type InspectionFlags, withCluster } from "./inspection.ts";

interface BundleFlags extends InspectionFlags {
  netloomNamespace: string;
  netloomSelector: string;
}

const defaultFile = (): string =>
  `netloom-bundle-${new Date().toISOString().replace(/[-:]|\.\d+/g, "")}.tar.gz`;

export function addBundleCommand(program: Command): void {
  addInspection(program, "bundle [file]", {
    summary: "collect what a bug report needs into a .tar.gz, without Secrets",
    namespace: "collect this namespace, and what belongs to the whole cluster",
    allNamespaces: "collect all namespaces (the default)",
    exitStatus: "if the cluster cannot be reached, or the file exists",
    examples: ["bundle", "bundle shop.tar.gz -n shop"],
  })
    .option("--netloom-namespace <name>", "where Netloom is installed", "netloom-system")
    .option(
      "--netloom-selector <labels>",
      "the labels of its workloads there",
      "app.kubernetes.io/name=netloom",
    )
    .action(async (given: string | undefined, flags: BundleFlags) => {
      const file = given ?? defaultFile();
      if (existsSync(file)) throw new UserError(`${file} exists; name another file`);
      const { collectBundle } = await import("../inspect/bundle/bundle.ts");
      const { writeArchive } = await import("../inspect/bundle/archive.ts");
      const namespace = flags.allNamespaces ? undefined : flags.namespace;
      const installation = { namespace: flags.netloomNamespace, labelSelector: flags.netloomSelector };
      const contents = await withCluster(flags, (reader) =>
        collectBundle(reader, { namespace, installation }),
      );
      await writeArchive(file, contents);

      const { files, gaps } = contents;
      answer(flags, { file, files: [...files.keys()], missing: gaps }, [
        [`Wrote ${file}.`],
        ...(gaps.length > 0
          ? [[`Its missing.txt names ${counted(gaps.length, "part")} that could not be collected.`]]
          : []),
        ["It has the names, labels and addresses of your objects. Read it before you share it."],
      ]);
    });
}
