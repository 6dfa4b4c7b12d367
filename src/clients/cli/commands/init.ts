import { text as readAll } from "node:stream/consumers";
import type { Command } from "commander";
import { definedEnv, findHome } from "../../../platform/home.ts";
import type { AgentInit, FileAction, InitReport } from "../../../protocol/init.ts";
import { plainText } from "../../../protocol/text.ts";
import { localApi } from "../../api/local.ts";
import { currentFolder } from "../folder.ts";
import { collect } from "../option-values.ts";
import { indent, note, report, style, table, wrap } from "../output.ts";

/** Long enough for a busy machine, since silence lets the edit pass, and inside the 30 s that an agent gives the hook. */
const GUARD_MS = 20_000;
const WOULD: Partial<Record<FileAction, string>> = { created: "would create", updated: "would update" };

export function initCommand(program: Command): void {
  program
    .command("init")
    .description("give this project's agents its conventions, and the skills and hooks for working from specs")
    .option("--adapter <id>", "set up this agent, and not those that are detected; can be repeated", collect)
    .option("--dry-run", "only say what would be written")
    .addHelpText(
      "after",
      `
Without --adapter, it sets up the agents whose files the project already has.
If there are none, it tries in turn the agent that runs this command, the agents
whose variables are set, and your default agent.
A part that you have edited is reported as \`kept\`. Delete it to get a new one.`,
    )
    .action(async ({ adapter, dryRun }: { adapter?: string[]; dryRun?: boolean }, command: Command) => {
      const adapters = adapter ?? [program.opts<{ adapter?: string }>().adapter ?? []].flat();
      const { initHere } = await import("../../../daemon/standalone/init.ts");
      const done = await initHere(findHome(), definedEnv(process.env), { cwd: currentFolder(), adapters, dryRun });
      await report(command, done, () => render(done));
      for (const { adapter: id, error } of done.agents.filter(({ ok }) => !ok)) {
        note(`codetap: ${id} was not set up. ${plainText(error ?? "")}`);
        process.exitCode = 1;
      }
    });
}

/** What the hooks that `init` writes call. It never starts the daemon, and says nothing when that does not answer. */
export function guardCommand(hooks: Command): void {
  hooks.command("guard <moment> <adapter>", { hidden: true }).action(async (moment: string, adapter: string) => {
    const body = { moment, adapter, payload: await readAll(process.stdin) };
    const reply = await localApi(findHome())
      .tools.guard(body, AbortSignal.timeout(GUARD_MS))
      .catch(() => undefined);
    process.stdout.write(reply?.output ?? "");
  });
}

function render({ root, dryRun, agents }: InitReport): string {
  const word = (action: FileAction): string => (dryRun && WOULD[action]) || action;
  const block = ({ adapter, ok, reason, files, note: remark }: AgentInit): string => {
    const rows = files.map(({ path, action }) => [
      style(action in WOULD ? "green" : "dim", word(action)),
      plainText(path) + (action === "kept" ? style("dim", " (it has your edits)") : ""),
    ]);
    return [
      `${ok ? style("green", "✓") : style("red", "✗")} ${style("bold", adapter)}, since ${plainText(reason)}`,
      ...[table(rows), wrap(remark ?? "", 2)].filter(Boolean).map(indent),
    ].join("\n");
  };
  const isNew = agents.some(({ files }) => files.some(({ action }) => action in WOULD));
  const next = dryRun
    ? "Nothing was written."
    : isNew
      ? "Agents load these when they next start. Commit them, so that worktrees and clones have them too."
      : "Nothing was changed.";
  return [`In ${plainText(root)}`, ...agents.map(block), wrap(next)].join("\n\n");
}
