// Each script finds the command that is being typed, as a path such as /lab/up, and offers what that takes.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the shells' own expansions

import type { Command, Option } from "commander";

export const SHELLS = ["bash", "zsh", "fish"] as const;
export type Shell = (typeof SHELLS)[number];

interface Word {
  text: string;
  description: string;
}

interface Level {
  path: string;
  /** Its subcommands, and the choices of its arguments. */
  words: Word[];
  options: Option[];
}

export function completionScript(program: Command, shell: Shell): string {
  return `${{ bash, zsh, fish }[shell](levelsOf(program, "")).join("\n")}\n`;
}

function levelsOf(command: Command, path: string): Level[] {
  const help = command.createHelp();
  const commands = help.visibleCommands(command);
  const words = [
    ...commands.map((one) => ({ text: one.name(), description: one.description() })),
    ...command.registeredArguments.flatMap(({ argChoices = [], description }) =>
      argChoices.map((text) => ({ text, description })),
    ),
  ];
  return [
    { path, words, options: help.visibleOptions(command) },
    ...commands.flatMap((one) => levelsOf(one, `${path}/${one.name()}`)),
  ];
}

const quote = (text: string): string => `'${text.replaceAll("'", "'\\''")}'`;
const fishQuote = (text: string): string => `'${text.replace(/['\\]/g, "\\$&")}'`;
const namesOf = ({ short, long }: Option): string[] => [short ?? [], long ?? []].flat();
const pathsOf = (levels: readonly Level[]): string[] => levels.flatMap(({ path }) => path || []);

/** For bash and zsh. The arms set `offers`, which stays empty where a file may follow. */
function choice(levels: readonly Level[], spell: (word: Word) => string): string[] {
  const arm = (patterns: string[], words: Word[]): string =>
    `    ${patterns.join("|")}) offers=(${words.map(spell).map(quote).join(" ")}) ;;`;
  const arms = levels.flatMap(({ path, words, options }) => [
    ...options
      .filter(({ required }) => required)
      .map((option) =>
        arm(
          namesOf(option).map((name) => `${quote(`${path} ${name} `)}*`),
          (option.argChoices ?? []).map((text) => ({ text, description: "" })),
        ),
      ),
    arm(
      [`${quote(`${path} `)}*' -'*`],
      options.flatMap((option) => namesOf(option).map((text) => ({ text, description: option.description }))),
    ),
    arm([`${quote(`${path} `)}*`], words),
  ]);
  return [
    '  for word in "${typed[@]}"; do',
    `    case "$at/$word" in ${pathsOf(levels).join("|")}) at="$at/$word" ;; esac`,
    "  done",
    '  case "$at $previous $current" in',
    ...arms,
    "  esac",
  ];
}

function bash(levels: readonly Level[]): string[] {
  return [
    "_netloom() {",
    '  local at="" word current="${COMP_WORDS[COMP_CWORD]}" previous="${COMP_WORDS[COMP_CWORD-1]}"',
    '  local -a offers=() typed=("${COMP_WORDS[@]:1:COMP_CWORD-1}")',
    // Bash splits --output=json into three words.
    '  if [[ $current == = ]]; then current=""; elif [[ $previous == = ]]; then previous="${COMP_WORDS[COMP_CWORD-2]}"; fi',
    ...choice(levels, ({ text }) => text),
    '  COMPREPLY=($(compgen -W "${offers[*]}" -- "$current"))',
    "}",
    "complete -o default -F _netloom netloom",
  ];
}

function zsh(levels: readonly Level[]): string[] {
  return [
    "#compdef netloom",
    "_netloom() {",
    '  local at="" word current="${words[CURRENT]}" previous="${words[CURRENT-1]}"',
    '  local -a offers=() typed=("${(@)words[2,CURRENT-1]}")',
    `  if compset -P 1 '--*='; then previous="\${current%%=*}" current="\${current#*=}"; fi`,
    ...choice(levels, ({ text, description }) => (description ? `${text}:${description}` : text)),
    "  if (( $#offers )); then _describe netloom offers; else _files; fi",
    "}",
    // As a file in $fpath, the script is itself the first call.
    'if [[ $funcstack[1] == _netloom ]]; then _netloom "$@"; else compdef _netloom netloom; fi',
  ];
}

function fish(levels: readonly Level[]): string[] {
  const rules = levels.flatMap(({ path, words, options }) => {
    const rule = (description: string, ...parts: (string | false | undefined)[]): string =>
      [`complete -c netloom -n "__netloom_at '${path}'"`, ...parts, `-d ${fishQuote(description)}`]
        .filter(Boolean)
        .join(" ");
    return [
      ...words.map(({ text, description }) => rule(description, `-f -a ${fishQuote(text)}`)),
      ...options.map(({ short, long, required, argChoices, description }) =>
        rule(
          description,
          short && `-s ${short.slice(1)}`,
          long && `-l ${long.slice(2)}`,
          argChoices ? `-x -a ${fishQuote(argChoices.join(" "))}` : required && "-r",
        ),
      ),
    ];
  });
  return [
    "function __netloom_at",
    "  set -l at ''",
    "  for word in (commandline -opc)[2..-1]",
    `    contains -- "$at/$word" ${pathsOf(levels).join(" ")}; and set at "$at/$word"`,
    "  end",
    '  test "$at" = "$argv[1]"',
    "end",
    ...rules,
  ];
}
