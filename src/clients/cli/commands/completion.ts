import { basename } from "node:path";
import { Argument, Option } from "commander";
import type { Command } from "commander";
import { definedEnv, findHome } from "../../../platform/home.ts";
import { localApi } from "../../api/local.ts";
import { outline } from "../completion/outline.ts";
import { SHELLS } from "../completion/scripts.ts";
import { report, shortId, UsageError } from "../output.ts";

const SETUP = `
Examples:
  eval "$(codetap completion bash)"    in ~/.bashrc
  eval "$(codetap completion zsh)"     in ~/.zshrc, after compinit
  codetap completion fish | source     in ~/.config/fish/config.fish`;

export function completionCommand(program: Command): void {
  program
    .command("completion")
    .alias("completions")
    .description("print the script that completes codetap's commands in a shell")
    .addArgument(new Argument("[shell]", "default: the shell in $SHELL").choices(Object.keys(SHELLS)))
    .addOption(new Option("--sessions").hideHelp())
    .addHelpText("after", SETUP)
    .action(async (given: string | undefined, { sessions }: { sessions?: boolean }, command: Command) => {
      if (sessions) {
        // Pressing Tab must not start the daemon.
        const ids = (await localApi(findHome()).activeSessions()).map(({ sessionId }) => shortId(sessionId));
        return report(command, ids, () => ids.join("\n"));
      }
      const shell = given ?? basename(process.env.SHELL ?? "");
      const write = Object.entries(SHELLS).find(([name]) => name === shell)?.[1];
      if (!write) throw new UsageError(`Name a shell: ${Object.keys(SHELLS).join(", ")}.`);
      const { flagChoices } = await import("../../../daemon/standalone/choices.ts");
      const script = write(outline(program, flagChoices(findHome(), definedEnv(process.env))));
      return report(command, { shell, script }, () => script);
    });
}
