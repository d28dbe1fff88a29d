// Reads the text of a kubeconfig.

// The library's main module brings in its whole generated client: 65 MiB, and a second of start-up.
import {
  type Cluster,
  type Context,
  newClusters,
  newContexts,
  newUsers,
  type User,
} from "@kubernetes/client-node/dist/config_types.js";
import { isMap, isSeq, parseAllDocuments } from "yaml";
import { z } from "zod";
import { attempt } from "../util/errors.ts";
import { isRecord } from "../util/json.ts";

export interface Config {
  clusters: Cluster[];
  users: User[];
  contexts: Context[];
  currentContext?: string;
}

/** They name a file or a program. */
const OUTSIDE_FIELDS = [
  "auth-provider",
  "certificate-authority",
  "client-certificate",
  "client-key",
  "exec",
  "token-file",
  "tokenFile",
];

const text = z.union([z.string(), z.number().transform(String)]).nullish();

const written = z.object({
  clusters: z.unknown().optional(),
  contexts: z.array(z.looseObject({ context: z.looseObject({ namespace: text }).nullish() })).nullish(),
  users: z
    .array(
      z.looseObject({ user: z.looseObject({ token: text, tokenFile: z.string().optional() }).nullish() }),
    )
    .nullish(),
  "current-context": z.string().nullish(),
});

type Content = z.output<typeof written>;

/** Its errors quote nothing, as the YAML library's own do, since the text holds credentials. */
export function contentOf(yaml: string): Content {
  const documents = parseAllDocuments(yaml, { logLevel: "error" });
  const [problem] = documents.flatMap(({ errors }) => errors);
  if (problem) throw new Error(`it is not valid YAML at line ${problem.linePos?.[0].line} (${problem.code})`);
  const document = documents.find(({ contents }) => isMap(contents) || isSeq(contents));
  const content = document ? attempt((): unknown => document.toJS()) : {};
  if (content === undefined) throw new Error("it has a YAML alias that cannot be resolved");
  const result = written.safeParse(content);
  if (result.success) return result.data;
  throw new Error(`${result.error.issues[0]?.path.join(".") || "it"} is not what a kubeconfig has`);
}

export function outsideFieldIn({ clusters, users }: Content): string | undefined {
  const entries: unknown[] = [clusters, users].flat();
  const parts = entries.filter(isRecord).flatMap(({ cluster, user }) => [cluster, user].filter(isRecord));
  return OUTSIDE_FIELDS.find((field) => parts.some((part) => part[field]));
}

export function configOf(content: Content, pathOf: (file?: string) => string | undefined): Config {
  const { clusters, contexts, users, "current-context": currentContext } = content;
  return {
    clusters: newClusters(clusters).map((cluster) => ({ ...cluster, caFile: pathOf(cluster.caFile) })),
    users: newUsers(users).map((user, at) => ({
      ...user,
      certFile: pathOf(user.certFile),
      keyFile: pathOf(user.keyFile),
      tokenFile: pathOf(users?.[at]?.user?.tokenFile),
    })),
    contexts: newContexts(contexts),
    currentContext: currentContext ?? undefined,
  };
}
