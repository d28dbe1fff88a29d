import type { Mount } from "./root.ts";

/** Programs of the machine that stand in for images, each by the last part of its image's name. */
export type Images = Readonly<Record<string, string>>;

/** As in the images of CoreDNS and agnhost, the program is at `/NAME`, and is the entry point. */
export function programOf(image: string, images: Images): Mount | undefined {
  const name = image.replace(/.*\//, "").replace(/[:@].*/, "");
  const source = Object.hasOwn(images, name) ? images[name] : undefined;
  return source === undefined ? undefined : { source, target: `/${name}`, readOnly: true };
}

/** An image's program also takes the place of `netloom`, so that a Pod can run another build. */
export function commandOf(command: readonly string[], program: Mount | undefined): string[] {
  const [first = "netloom", ...args] = command;
  return program && first === "netloom" ? [program.target, ...args] : [...command];
}
