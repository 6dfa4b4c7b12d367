import type { Command } from "commander";
import type { StartBody } from "../../protocol/session.ts";

interface LaunchOptions {
  adapter?: string;
  account?: string;
  model?: string;
  effort?: string;
  mode?: string;
  trust?: boolean;
}

export const ACCOUNT_HELP =
  "one of the agent's accounts (see `codetap accounts`), or `default` for its usual sign-in; left out, the project's account";

export function addLaunchOptions(command: Command): Command {
  return command
    .option(
      "--adapter <id>",
      "the agent (see `codetap agents`), or `auto`; default: defaultAdapter in the config, or else the first that is installed",
    )
    .option("--account <name>", ACCOUNT_HELP)
    .option("--model <model>", "the model, by the agent's name for it")
    .option("--effort <effort>", "how hard the model thinks, if the agent has that setting")
    .option("--mode <mode>", "plan, ask, edit, yolo or one of the agent's own; default: as the agent is set up")
    .option("--trust", "trust this folder, so that the agent need not ask");
}

export function launchOf(command: Command): Omit<StartBody, "cwd"> {
  const { adapter, account, model, effort, mode, trust } = command.optsWithGlobals<LaunchOptions>();
  return { adapter, account, model, effort, permissionMode: mode, trust };
}
