import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import type { Labels } from "../../../protocol/history.ts";
import type { Session } from "../../../protocol/session.ts";
import { oneLine } from "../../../protocol/text.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { findSession, ID_HELP } from "../names.ts";
import { positiveCount } from "../option-values.ts";
import { agentLabels, report, style, wantsJson } from "../output.ts";
import { renderSessions } from "../render/sessions.ts";

interface HistoryOptions {
  adapter?: string;
  here?: boolean;
  pinned?: boolean;
  archived?: boolean;
  runs?: boolean;
  limit: number;
}

export function historyCommands(program: Command): void {
  program
    .command("history")
    .description("list the conversations of all agents, or search their prompts and replies")
    .argument("[words...]", "the words to search for, which must all occur; put -- before one that starts with a dash")
    .option("--adapter <id>", "list only this agent's sessions")
    .option("--here", "list only this project's sessions")
    .option("--pinned", "only the pinned ones")
    .option("--archived", "only the archived ones, which otherwise show only in a search")
    .option("--runs", "only the scripted runs, which otherwise fold into one line")
    .option("--limit <count>", "how many conversations to list", positiveCount, 30)
    .action(listHistory);

  program
    .command("export")
    .description("print a whole conversation as Markdown")
    .argument("<id>", ID_HELP)
    .action(async (id: string, _options, command: Command) => {
      const { api, session } = await findSession(id);
      const markdown = await api.export(session.sessionId);
      await report(command, { markdown }, () => markdown.trimEnd());
    });

  program
    .command("rename")
    .description("give a session a title of your own")
    .argument("<id>", ID_HELP)
    .argument("[title...]", "the new title; with none, the session takes the agent's title again")
    .action((id: string, words: string[], _options, command: Command) =>
      label(command, id, { title: words.join(" ") }),
    );

  for (const [name, key, description] of [
    ["pin", "pinned", "keep a session at the top of the app's list, and safe from the agent's clean-up"],
    ["archive", "archived", "take a session out of the lists; a search still finds it"],
  ] as const) {
    program
      .command(name)
      .description(description)
      .argument("<id>", ID_HELP)
      .option("--undo", `un${name} the session`)
      .action((id: string, { undo }: { undo?: boolean }, command: Command) => label(command, id, { [key]: !undo }));
  }

  program
    .command("delete")
    .description("delete a pinned or named conversation that only CodeTap still has")
    .argument("<id>", ID_HELP)
    .option("--yes", "delete it; without this, only say what would go")
    .action(async (id: string, { yes }: { yes?: boolean }, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "destroys" });
      const name = `"${oneLine(session.title, 100)}" (${oneLine(session.cwd, 200)})`;
      if (session.onlyCopy && !yes)
        throw new CodeTapError("needs_consent", `This is the only copy of ${name}. To delete it for good, add --yes.`);
      await report(command, await api.deleteSession(session.sessionId), () => `Deleted ${name}.`);
    });
}

async function listHistory(words: string[], _options: unknown, command: Command): Promise<void> {
  const { adapter, here, pinned, archived, runs, limit } = command.optsWithGlobals<HistoryOptions>();
  const q = words.join(" ").trim() || undefined;
  const api = await connect();
  if (q && process.stderr.isTTY && (await api.history()).progress)
    process.stderr.write("Indexing your conversations…\n");
  const { unreadable } = await api.history(q ? "indexed" : "listed");
  const query = { adapter, cwd: here ? currentFolder() : undefined, q, pinned, archived, limit };
  const folds = !(q || pinned || archived || runs || wantsJson(command));
  const { sessions, total } = await api.sessions({ ...query, scripted: folds ? false : runs });
  const folded = folds ? (await api.sessions({ ...query, scripted: true, limit: 1 })).total : 0;
  await report(command, sessions, async () => {
    const rows = sessions.length > 0 ? renderSessions(sessions, await agentLabels(api)).split("\n") : [];
    const notes = [
      ...(total + folded === 0 ? [q ? "No conversation has those words." : "No conversation was found."] : []),
      ...(total > sessions.length ? [`… and ${total - sessions.length} more; raise --limit`] : []),
      ...(folded > 0 ? [`Scripted runs: ${folded}. --runs lists them.`] : []),
      ...unreadable.slice(0, 5).map(({ path, problem }) => oneLine(`Left out: ${path}. ${problem}`, 400)),
      ...(unreadable.length > 5 ? [`Left out: ${unreadable.length - 5} more files.`] : []),
    ];
    return [
      ...rows.flatMap((row, index) => [row].concat(snippetOf(sessions[index]))),
      ...notes.map((note) => style("dim", note)),
    ].join("\n");
  });
}

/** The index has removed every control character from it. */
function snippetOf(session: Session | undefined): string[] {
  const parts = session?.hit?.itemId ? session.hit.snippet : [];
  return parts.length > 0 ? [`  ${parts.map(({ text, match }) => style(match ? "bold" : "dim", text)).join("")}`] : [];
}

async function label(command: Command, id: string, labels: Labels): Promise<void> {
  const { api, session } = await findSession(id);
  const labelled = await api.label(session.sessionId, labels);
  await report(command, labelled, async () => renderSessions([labelled], await agentLabels(api)));
}
