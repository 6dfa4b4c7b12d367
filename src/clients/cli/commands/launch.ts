import type { Command } from "commander";
import { launchEnv } from "../../../platform/home.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Session } from "../../../protocol/session.ts";
import type { Api } from "../../api/api.ts";
import { enter } from "../attach.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { readWords } from "../input.ts";
import { addLaunchOptions, launchOf } from "../launch-options.ts";
import { sessionNamed } from "../names.ts";

export const DETACH_HELP = "do not attach; print the session's id";

/** `agentArgs` is what followed `--`. */
export function launchCommands(program: Command, agentArgs: string[]): void {
  const start = program
    .command("new")
    .description("start an agent in this folder and attach to it")
    .usage("[options] [prompt] [-- agent arguments]")
    .argument("[prompt...]", "the first message; piped input joins it");
  addLaunchOptions(start)
    .option("--detach", DETACH_HELP)
    .action(async (words: string[], _options, command: Command) => {
      const launch = { ...launchOf(command), agentArgs, cwd: currentFolder() };
      const prompt = await readWords(words);
      const api = await connect();
      await enter(api, command, await api.start({ ...launch, prompt, env: launchEnv() }));
    });
}

/** With no id: this project's latest live session, else its newest saved one. */
export async function resume(command: Command, id: string | undefined): Promise<void> {
  const { adapter, force, here } = command.opts<{ adapter?: string; force?: boolean; here?: boolean }>();
  const api = await connect();
  const { sessionId } = id === undefined ? await latest(api, adapter) : (await sessionNamed(api, id)).session;
  const cwd = here ? currentFolder() : undefined;
  await enter(api, command, await api.resume({ sessionId, adapter, cwd, force, env: launchEnv() }));
}

async function latest(api: Api, adapter: string | undefined): Promise<Session> {
  const cwd = currentFolder();
  const live = (await api.activeSessions(cwd)).find((session) => !adapter || session.adapter === adapter);
  if (!live) await api.history("listed");
  const session = live ?? (await api.sessions({ cwd, adapter })).sessions.find(({ missing }) => missing !== "file");
  if (!session)
    throw new CodeTapError("not_found", "This project has no session to continue. Start one with `codetap new`.");
  return session;
}
