// CNI configuration files: reading, writing, and telling Netloom's from others'.

import { z } from "zod";
import { messageOf } from "../../util/errors.ts";
import { PLUGIN_TYPE } from "./protocol.ts";

export const OWN_CONFIG = "00-netloom.conflist";
export const POD_ANNOTATIONS = "io.kubernetes.cri.pod-annotations";

/** The field that marks a file as Netloom's. It is outside the plugins, so a copy without Netloom has it too. */
export const ORIGIN = "netloom.dev/origin";

const origin = z.object({
  /** The file's own name, which stays with it when Multus embeds it. */
  file: z.string(),
  /** The types of the plugins that came from the cluster's file. */
  copied: z.array(z.string()).optional(),
  /** Types that the cluster's file still lists, although their installers have moved on to Netloom's. */
  superseded: z.array(z.string()).optional(),
});

const plugin = z.looseObject({ type: z.string() });
const header = { name: z.string(), cniVersion: z.string().default("0.1.0") };
const list = z.looseObject({ ...header, plugins: z.array(plugin).min(1), [ORIGIN]: origin.optional() });
const single = plugin
  .extend(header)
  .transform(({ name, cniVersion, ...only }): Config => ({ cniVersion, name, plugins: [only] }));

export type Plugin = z.output<typeof plugin>;
export type Config = z.output<typeof list>;

/** Whether a runtime would load a file of this name. */
export const isConfigName = (name: string): boolean => /\.(conf|conflist|json)$/.test(name);

const stemOf = (name: string): string => name.replace(/\.[^.]*$/, "");

/** A name that sorts just before the given one, since a dash sorts before a dot. */
export const nameBefore = (name: string): string => `${stemOf(name)}-netloom.conflist`;

/** A file's configuration as a list, or why it is none. */
export function parseConfig(name: string, text: string): { config?: Config; error?: string } {
  try {
    return { config: (name.endsWith(".conflist") ? list : single).parse(JSON.parse(text.trim())) };
  } catch (error) {
    const why = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    return { error: why.replaceAll("\n", "") };
  }
}

/** The file for a configuration. Only a .conflist holds several plugins, so the name may change. */
export function fileFor(name: string, config: Config): { name: string; content: object } {
  const { plugins, ...rest } = config;
  if (name.endsWith(".conflist") || plugins.length > 1)
    return { name: `${stemOf(name)}.conflist`, content: config };
  return { name, content: { ...rest, ...plugins[0] } };
}

/** An entry of Multus's `delegates`, if it is a list. */
export const asList = (delegate: unknown): Config | undefined => list.safeParse(delegate).data;

export const isNetloom = ({ type }: Plugin): boolean => type === PLUGIN_TYPE;

/** The entry that the agent writes, unlike one that a person wrote for Multus. */
export const isChainEntry = (entry: Plugin): boolean => isNetloom(entry) && entry.chained === true;

export function withoutOrigin({ [ORIGIN]: _origin, ...config }: Config): Config {
  return config;
}
