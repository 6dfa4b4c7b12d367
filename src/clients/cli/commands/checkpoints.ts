import { relative, resolve } from "node:path";
import { Option } from "commander";
import type { Command } from "commander";
import type { Changes } from "../../../protocol/changes.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { describeRestore, nameFiles } from "../../../protocol/restore-text.ts";
import type { Restore } from "../../../protocol/restore.ts";
import { oneLine, revealControls } from "../../../protocol/text.ts";
import type { Turn } from "../../../protocol/turn.ts";
import type { Api } from "../../api/api.ts";
import { whenRestored } from "../../api/jobs.ts";
import { currentFolder } from "../folder.ts";
import { findSession, ID_HELP } from "../names.ts";
import { age, note, report, shortId, style, table, wantsJson, withFlags } from "../output.ts";

interface RestoreOptions {
  before?: string;
  discard?: string;
  undo?: boolean;
  cancel?: boolean;
  force?: boolean;
}

const TURN_HELP = "a turn's number or id, from `codetap turns`";
const COLOURS: Record<string, "green" | "red" | "dim"> = { "+": "green", "-": "red", "@": "dim" };

export function checkpointCommands(program: Command): void {
  program
    .command("turns")
    .description("list a session's turns, with how each ended and what it changed")
    .argument("<id>", ID_HELP)
    .action(async (id: string, _: unknown, command: Command) => {
      const { api, session } = await findSession(id);
      const reply = await api.turns(session.sessionId);
      await report(command, reply, () => renderTurns(reply.turns));
    });

  program
    .command("diff")
    .description("print how the files have changed since a session began, or in one turn")
    .argument("<id>", ID_HELP)
    .option("--turn <turn>", `only this turn: ${TURN_HELP}, or "last"`)
    .action(async (id: string, { turn }: { turn?: string }, command: Command) => {
      const { api, session } = await findSession(id);
      const range = turn === undefined ? ({ since: "session" } as const) : { turn };
      const changes = await api.changes.status(session.sessionId, { ...range, patch: true });
      await report(command, changes, () => renderPatch(changes));
    });

  program
    .command("restore")
    .description("put the files back as they were before a turn; this can be undone")
    .argument("<id>", ID_HELP)
    .option("--before <turn>", `${TURN_HELP}; default: the last turn`)
    .addOption(new Option("--discard <file>", "put this one file back as it is in the last commit").conflicts("before"))
    .addOption(new Option("--undo", "undo the newest restore or discard").conflicts(["before", "discard"]))
    .addOption(new Option("--cancel", "cancel the restore that waits").conflicts(["before", "discard", "undo"]))
    .option("--force", "also overwrite files that have changed since")
    .action(async (id: string, options: RestoreOptions, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "destroys" });
      const { sessionId } = session;
      const again = `codetap restore ${shortId(sessionId)}`;
      const begun = await begin(api, sessionId, options).catch(withFlags);
      if (begun.state === "waiting" && !wantsJson(command))
        note(`${describeRestore(begun)} To cancel: ${again} --cancel`);
      const restore = options.cancel ? begun : await whenRestored(api.restores, sessionId, begun).catch(withFlags);
      const undo = restore.canUndo ? `\nTo undo: ${again} --undo` : "";
      await report(command, restore, () => `${describeRestore(restore)}${undo}`);
    });
}

async function begin(api: Api, id: string, { before, discard, undo, cancel, force }: RestoreOptions): Promise<Restore> {
  if (undo) return api.restores.undo(id, { force });
  if (discard !== undefined) {
    const { root } = await api.changes.status(id);
    const fromHere = relative(root, resolve(currentFolder(), discard));
    return api.restores.discard(id, { path: fromHere.startsWith("../") ? discard : fromHere });
  }
  if (!cancel) return api.restores.start(id, { before, force });
  const waiting = (await api.restores.list(id)).find(({ state }) => state === "waiting");
  if (!waiting) throw new CodeTapError("not_found", "No restore is waiting in this session.");
  return api.restores.cancel(id, waiting.id);
}

function renderTurns(turns: Turn[]): string {
  if (turns.length === 0) return "CodeTap has seen no turn of this session.";
  const rows = turns.map(({ id, outcome, startedAt, changes, summary, reason }, index) => [
    String(index + 1),
    shortId(id),
    outcome,
    age(startedAt),
    changes?.files ? `${changes.files} +${changes.added} -${changes.removed}` : "",
    oneLine(reason ?? summary ?? "", 50),
  ]);
  return table([["#", "TURN", "OUTCOME", "AGE", "FILES", "REPLY"].map((title) => style("dim", title)), ...rows]);
}

/** Only the patch goes to standard output, and into a pipe it goes as it is, so that `git apply` can take it. */
function renderPatch({ patch = "", total, note: remark, leftOut = [], files }: Changes): string {
  const onlyLineEnds = files.filter((file) => file.onlyLineEnds).map(({ path }) => path);
  if (total === 0) note("No file has changed.");
  if (onlyLineEnds.length > 0) note(`Only the line ends changed in ${nameFiles(onlyLineEnds)}.`);
  if (leftOut.length > 0) note(`These changed too, but are too large or unreadable: ${nameFiles(leftOut)}.`);
  if (remark) note(remark);
  const text = patch.replace(/\n$/, "");
  if (!process.stdout.isTTY) return text;
  return revealControls(text).replace(/^[-+@].*/gm, (line) => style(COLOURS[line.charAt(0)] ?? "dim", line));
}
