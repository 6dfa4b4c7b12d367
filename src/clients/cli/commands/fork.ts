import { type Command, Option } from "commander";
import { launchEnv } from "../../../platform/home.ts";
import type { ForkBody } from "../../../protocol/fork.ts";
import { oneLine } from "../../../protocol/text.ts";
import { enter } from "../attach.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { readWords } from "../input.ts";
import { addLaunchOptions, launchOf } from "../launch-options.ts";
import { idOrTitled, sessionNamed } from "../names.ts";
import { report, shortId, table, UsageError, withHint, withFlags } from "../output.ts";
import { DETACH_HELP } from "./launch.ts";

type ForkOptions = Pick<ForkBody, "before" | "after" | "worktree"> & {
  here?: boolean;
  again?: boolean;
  force?: boolean;
};

/** `agentArgs` is what followed `--`. */
export function forkCommands(program: Command, agentArgs: string[]): void {
  const fork = program
    .command("fork")
    .description("start a session with another's conversation, whole or up to a turn")
    .usage("[options] <id> [prompt] [-- agent arguments]")
    .argument("<id>", "the session to fork, which stays as it is")
    .argument("[prompt...]", "the fork's first message; piped input joins it")
    .option("--before <turn>", "leave out this turn and all after it (see `codetap turns`)")
    .addOption(new Option("--after <turn>", "leave out the turns after this one").conflicts(["before", "again"]))
    .addOption(
      new Option("--worktree", "start the fork in a worktree of its own, with the files as they were then").conflicts(
        "here",
      ),
    )
    .option("--here", "start the fork in this folder, not in the original's")
    .addOption(
      new Option(
        "--again",
        "redo the last turn, or the one that --before names: restore the files, and send the new prompt with the old one's pictures",
      ).conflicts(["worktree", "here"]),
    )
    .option("--force", "with --again: also overwrite files that have changed since");
  addLaunchOptions(fork)
    .addHelpText(
      "after",
      "\nA fork stays with its agent. Its model, effort, mode and trust are the original's, unless you name others.",
    )
    .option("--detach", DETACH_HELP)
    .action(async (id: string, words: string[], options: ForkOptions, command: Command) => {
      const { after, worktree, here, again, force, before = again ? "last" : undefined } = options;
      const prompt = await readWords(words);
      if (again && !prompt.trim()) throw new UsageError("--again needs the new prompt.");
      if (force && !again) throw new UsageError("--force goes with --again.");
      const api = await connect();
      const { sessionId } = (await sessionNamed(api, id, { stakes: again ? "destroys" : "reads" })).session;
      const launch = { ...launchOf(command), agentArgs, prompt, env: launchEnv() };
      const files = { worktree, cwd: here ? currentFolder() : undefined, restore: again, force, withUploads: again };
      const forked = await api.forks.start(sessionId, { ...launch, ...files, before, after }).catch(withFlags);
      await enter(api, command, forked);
    });

  const worktrees = program
    .command("worktrees")
    .description("list and remove the worktrees of forks")
    .action(async (_options, command: Command) => {
      const list = await (await connect()).forks.worktrees();
      const rows = list.map(({ sessionId, branch, worktree }) => [shortId(sessionId), branch, oneLine(worktree, 300)]);
      await report(
        command,
        list,
        () => table(rows) || "No fork has a worktree. `codetap fork ID --worktree` makes one.",
      );
    });

  worktrees
    .command("remove")
    .description("close the sessions in a fork's worktree, and delete it with its branch; their conversations stay")
    .argument("<id>", "any session in that worktree")
    .option("--discard", "remove it even if uncommitted or unmerged work is lost")
    .action(async (name: string, { discard }: { discard?: boolean }, command: Command) => {
      const api = await connect();
      const id = await idOrTitled(api, name, "destroys");
      const removed = await api.forks.removeWorktree(id, { discard }).catch((error: unknown) => {
        throw withHint(error, { needs_consent: `To discard it: codetap worktrees remove ${id} --discard` });
      });
      await report(command, removed, () => "Removed.");
    });
}
