import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { RaceBody } from "../../../protocol/race.ts";
import { plainText } from "../../../protocol/text.ts";
import type { Api } from "../../api/api.ts";
import { taskOutcome } from "../../api/task-outcome.ts";
import { connect } from "../daemon-control.ts";
import { agentLabels, note, report, UsageError, withHint } from "../output.ts";
import { renderKept, renderRace } from "../render/race.ts";
import { takeTaskTitle } from "../task-title.ts";

type Entrants = RaceBody["entrants"];

const OF_AN_ENTRANT = ["adapter", "account", "model", "effort"] as const;

/**
 * Lets the options that choose a worker be repeated. The result gives one entrant for each repeat: the first `--model`
 * goes with the first `--adapter`, and so on.
 */
export function collectEntrants(command: Command): () => Entrants {
  const given = OF_AN_ENTRANT.map((name) => ({ name, values: [] as string[] }));
  for (const { name, values } of given) command.on(`option:${name}`, (value: string) => values.push(value));
  return () => {
    const count = Math.max(...given.map(({ values }) => values.length));
    const hasSeveralAgents = new Set(given[0]?.values).size > 1;
    const odd = given.find(
      ({ name, values: { length } }) =>
        length !== 0 && length !== count && (length > 1 || (name === "model" && hasSeveralAgents)),
    );
    if (odd)
      throw new UsageError(
        `This race has ${count} entrants. Give --${odd.name} once for each; \`default\` names none.`,
      );
    return Array.from({ length: count }, (_, index) =>
      Object.fromEntries(
        given.flatMap(({ name, values }) => {
          const value = values[index] ?? values[0];
          return value === undefined || (value === "default" && name !== "account") ? [] : [[name, value]];
        }),
      ),
    );
  };
}

export async function startRace(api: Api, command: Command, body: RaceBody): Promise<void> {
  const started = await api.tasks.race(body);
  for (const { adapter = "An entrant", reason } of started.skipped)
    note(plainText(`${adapter} did not start. ${reason}`));
  await showRace(api, command, started.raceId, started);
}

export function raceCommands(task: Command, idHelp: string): void {
  task
    .command("compare")
    .description("compare the tasks of a race, best first")
    .argument("<id>", "the race's id or one of its tasks', or the start of either")
    .option("--wait", "wait until each has finished or needs you; exit 1 unless one is ready")
    .action(async (id: string, _options, command: Command) => showRace(await connect(), command, id));

  takeTaskTitle(task.command("keep"))
    .description("land one task of a race, and list the work of the others")
    .argument("<id>", idHelp)
    .option("--discard", "remove the others with their work, and this one's worktree once it is merged")
    .option("--pr", "push it and open a pull request with gh instead")
    .option("--force", "skip the checks, and land it even if it has failed or was stopped")
    .action(async (id: string, options: { discard?: boolean; pr?: boolean; force?: boolean }, command: Command) => {
      const { discard, pr, force } = options;
      const api = await connect();
      const kept = await api.tasks
        .keep(id, { discard, force, how: pr ? "pull-request" : "merge" })
        .catch((error: unknown) => {
          throw withHint(error, { needs_consent: `To force it: codetap task keep ${id} --force` });
        });
      await report(command, kept, async () => renderKept(kept, await agentLabels(api)));
      if (discard && kept.left.length > 0) process.exitCode = 1;
    });
}

async function showRace(api: Api, command: Command, id: string, more: object = {}): Promise<void> {
  const { wait } = command.opts<{ wait?: boolean }>();
  let race = await api.tasks.compare(id);
  if (wait) {
    await Promise.all(race.tasks.map(({ taskId }) => taskOutcome(api.tasks, taskId).catch(unlessRemoved)));
    race = await api.tasks.compare(race.raceId);
  }
  // A race that has just started lists its tasks as they were given.
  await report(command, wait ? { ...more, ...race } : { ...race, ...more }, async () =>
    renderRace(race, await agentLabels(api)),
  );
  if (wait && !race.tasks.some(({ state }) => ["ready", "proposed", "landed"].includes(state))) process.exitCode = 1;
}

function unlessRemoved(error: unknown): void {
  if (!(error instanceof CodeTapError) || error.code !== "not_found") throw error;
}
