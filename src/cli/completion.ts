import { Argument, type Command } from "commander";
import { completionScript, SHELLS, type Shell } from "./completion-scripts.ts";
import { print } from "./inspection.ts";

const HELP = `
Examples:
  source <(netloom completion bash)    # in ~/.bashrc
  source <(netloom completion zsh)     # in ~/.zshrc, after compinit
  netloom completion fish > ~/.config/fish/completions/netloom.fish`;

export function addCompletionCommand(program: Command): void {
  program
    .command("completion")
    .description("print a script that completes commands and flags in a shell")
    .addArgument(new Argument("<shell>", "the shell").choices(SHELLS))
    .addHelpText("after", HELP)
    .action((shell: Shell) => print(completionScript(program, shell)));
}
