import type { Command } from "commander";
import { launchEnv } from "../../../platform/home.ts";
import { nameFiles } from "../../../protocol/restore-text.ts";
import type { ProjectSetUp, TaskDetail } from "../../../protocol/task.ts";
import { plainText, revealControls } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { taskOutcome } from "../../api/task-outcome.ts";
import { confirm } from "../confirm.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { readWords } from "../input.ts";
import { addLaunchOptions, launchOf } from "../launch-options.ts";
import { collect } from "../option-values.ts";
import { agentLabels, note, report, shortId, UsageError, withHint } from "../output.ts";
import { renderTask, renderTasks } from "../render/task.ts";
import { takeTaskTitle } from "../task-title.ts";
import { devCommand } from "./preview.ts";
import { collectEntrants, raceCommands, startRace } from "./race.ts";

interface NewOptions {
  spec?: string;
  fallback?: string[];
  scout?: boolean;
  check?: string[];
  unattended?: boolean;
  title?: string;
  base?: string;
  branch?: string;
}

const ID_HELP = "a task's id, the start of one, or a part of its title";
const WAIT_HELP = "wait until it has finished or needs you; exit 1 unless it is ready";
const STEPS = {
  retry: "go on with a task that has failed, was stopped or is wedged",
  check: "run a task's checks again",
  resolve: "hand the conflict of the last landing to the worker",
} as const;

/** `agentArgs` is what followed `--`. */
export function taskCommands(program: Command, agentArgs: string[]): void {
  const task = program.command("task").description("give work to supervised agents, each in a git worktree of its own");
  const withId = (name: string, description: string): Command =>
    takeTaskTitle(task.command(name).description(description).argument("<id>", ID_HELP));

  const start = task
    .command("new")
    .description("start a task from a brief or an approved spec; repeat --adapter or --model for a race")
    .usage("[options] [brief] [-- agent arguments]")
    .argument("[brief...]", "what to do; piped input joins it");
  const entrantsOf = collectEntrants(start);
  addLaunchOptions(start)
    .option("--spec <id>", "an approved spec; its criteria are the checks")
    .option("--check <command>", "a command that must succeed; can be repeated", collect)
    .option(
      "--fallback <agents>",
      "the agents that take over at a plan's limit, in order, such as claude:work,codex",
      (text) => text.split(","),
    )
    .option("--scout", "investigate and leave a report, not a change")
    .option("--unattended", "let the worker run commands without asking (the mode yolo)")
    .option("--title <title>", "default: the spec's, else the brief's first line")
    .option("--base <branch>", "the branch to start from and land on; default: this one")
    .option("--branch <name>", "the new branch; default: task/ and the title")
    .option("--wait", WAIT_HELP)
    .addHelpText(
      "after",
      `
In a race, the first --model, --effort and --account go with the first
--adapter, and so on. \`--model default\` leaves an agent its own model.`,
    )
    .action(async (words: string[], options: NewOptions, command: Command) => {
      const { spec: specId, scout, check: checks, unattended, title, base, branch, fallback } = options;
      const brief = await readWords(words);
      if (!brief.trim() && specId === undefined) throw new UsageError("Say what to do, or name a spec with --spec.");
      const entrants = entrantsOf();
      if (entrants.length > 1 && (scout || branch))
        throw new UsageError(
          `A race compares changes on branches of their own. Leave out --${scout ? "scout" : "branch"}.`,
        );
      const launch = { ...launchOf(command), agentArgs, cwd: currentFolder(), env: launchEnv() };
      const api = await connect();
      const body = { ...launch, brief, specId, checks, unattended, title, base, branch, fallback };
      const setUpProject = await offerSetUp(api, launch.cwd);
      if (entrants.length > 1) return startRace(api, command, { ...body, setUpProject, entrants });
      await show(api, command, await api.tasks.create({ ...body, setUpProject, kind: scout ? "scout" : "ship" }));
    });

  task
    .command("list")
    .description("list the tasks, newest first")
    .option("--here", "list only this project's tasks")
    .action(async ({ here }: { here?: boolean }, command: Command) => {
      const api = await connect();
      const tasks = await api.tasks.list(here ? currentFolder() : undefined);
      const none = "There are no tasks. Start one with `codetap task new`.";
      await report(command, tasks, async () => renderTasks(tasks, await agentLabels(api)) || none);
    });

  withId("show", "show a task's state, checks and report")
    .option("--wait", WAIT_HELP)
    .action(async (id: string, _options, command: Command) => {
      const api = await connect();
      await show(api, command, await api.tasks.get(id));
    });

  for (const name of ["retry", "check", "resolve"] as const) {
    withId(name, STEPS[name])
      .option("--wait", WAIT_HELP)
      .action(async (id: string, _options, command: Command) => {
        const api = await connect();
        await show(api, command, await api.tasks[name](id));
      });
  }

  withId("stop", "end a task's worker and commands; its worktree stays").action(
    async (id: string, _options, command: Command) => {
      await report(command, await (await connect()).tasks.stop(id), () => "");
    },
  );

  withId("land", "commit a task's work, check it merged with its base branch, and move that branch")
    .option("--pr", "push it and open a pull request with gh instead")
    .option(
      "-m, --message <text>",
      "the message of the commit of uncommitted work, or else of the merge; default: the title",
    )
    .option("--force", "skip the checks, and land it even if it has failed or was stopped")
    .action(async (id: string, options: { pr?: boolean; message?: string; force?: boolean }, command: Command) => {
      const { tasks } = await connect();
      const { pr, message, force } = options;
      const landed = await tasks
        .land(id, { how: pr ? "pull-request" : "merge", message, force })
        .catch(async (error: unknown) => {
          const isConflict = (await tasks.get(id).catch(() => undefined))?.obstacle?.kind === "conflict";
          throw withHint(error, {
            needs_consent: `To force it: codetap task land ${id} --force`,
            conflict: isConflict && `To hand it over: codetap task resolve ${id}`,
          });
        });
      const done = plainText(landed.landed?.url ?? `Merged ${landed.branch} into ${landed.base}.`);
      const next = pr ? "To follow it: codetap pr show" : "To clean up: codetap task remove";
      await report(command, landed, () => `${done}\n${next} ${shortId(landed.taskId)}`);
    });

  withId("remove", "remove a task's worker, worktree and branch; its conversation stays")
    .option("--discard", "remove it even if uncommitted or unmerged work is lost")
    .action(async (id: string, { discard }: { discard?: boolean }, command: Command) => {
      const { tasks } = await connect();
      // With its repository gone nothing can be listed, and the task can still be removed.
      const { remade = [] } = (await tasks.unsaved(id).catch(() => undefined)) ?? {};
      const removed = await tasks.remove(id, { discard }).catch((error: unknown) => {
        throw withHint(error, { needs_consent: `To discard it: codetap task remove ${id} --discard` });
      });
      const also =
        remade.length > 0 ? `\nThe worktree had these from its set-up or a build: ${nameFiles(remade)}.` : "";
      await report(command, removed, () => `Removed the task and its worktree.${also}`);
    });

  raceCommands(task, ID_HELP);
  devCommand(task, ID_HELP);

  task
    .command("allowed")
    .description("list the set-up and check commands that you always allow in this project")
    .option("--forget", "ask again for each of them")
    .action(async ({ forget }: { forget?: boolean }, command: Command) => {
      const commands = await (await connect()).tasks.allowed(currentFolder(), { forget });
      const list = commands.map((one) => `${forget ? "Forgot: " : ""}${revealControls(one)}`).join("\n");
      await report(command, commands, () => list || "No command is always allowed in this project.");
    });
}

/** A script is told and not asked, so that it never waits. An agent is refused the choices, and hears nothing. */
async function offerSetUp(api: Api, cwd: string): Promise<ProjectSetUp | undefined> {
  const { suggested } = (await api.tasks.choices(cwd).catch(() => undefined)) ?? {};
  if (!suggested) return undefined;
  note("This project has no .codetap.json, so a task's worktree has only what git tracks. This one would fit it:");
  for (const line of JSON.stringify(suggested, null, 2).split("\n")) note(revealControls(line));
  const isAgreed =
    process.stdin.isTTY && process.stderr.isTTY && (await confirm("Write it, and allow its commands? [y/N] "));
  return isAgreed ? suggested : undefined;
}

async function show(api: Api, command: Command, known: TaskDetail): Promise<void> {
  const { wait } = command.opts<{ wait?: boolean }>();
  const task = wait ? await taskOutcome(api.tasks, known.taskId) : known;
  await report(command, task, async () => renderTask(task, await agentLabels(api)));
  if (wait && !["ready", "proposed", "landed"].includes(task.state)) process.exitCode = 1;
}
