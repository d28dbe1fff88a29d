// The second line of defence, for free text in fields that are kept, and in logs.

export const REMOVED = "[removed]";

/** What comes before a credential that has a name. */
const NAMED = String.raw`(?:token|password|secret|api[-_]?key|access[-_]?key|key-data)\\?"? ?[=:] ?`;

const CREDENTIALS: readonly (readonly [pattern: RegExp, kept: string])[] = [
  [/-----BEGIN [A-Z ]{0,40}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,40}-----|$)/gs, ""],
  // Up to the last @, since people forget to escape a password.
  [/(:\/\/)[^\s"]{1,512}(?=@)/g, "$1"],
  // The query of a URL, or of a path such as a health check's.
  [/(\/[^\s"?/]{0,2048}\?)[^\s"]+/g, "$1"],
  [/(\b(?:Bearer|Basic) )[\w+/=.~-]{8,}/gi, "$1"],
  [new RegExp(String.raw`(${NAMED}\\?")[^"\\]{1,512}`, "gi"), "$1"],
  [new RegExp(String.raw`(${NAMED})[^\s"\\,]+`, "gi"), "$1"],
  [/(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/g, ""],
  [/\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g, ""],
];

export function scrub(text: string): string {
  return CREDENTIALS.reduce((rest, [pattern, kept]) => rest.replace(pattern, kept + REMOVED), text);
}
