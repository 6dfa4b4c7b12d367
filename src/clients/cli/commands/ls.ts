import type { Command } from "commander";
import { withAccount } from "../../../protocol/account-text.ts";
import { endedTurn, gistOf, standingOf, STANDINGS, verdictOf } from "../../../protocol/news.ts";
import type { Standing } from "../../../protocol/news.ts";
import type { OpenRequest } from "../../../protocol/request.ts";
import type { Session } from "../../../protocol/session.ts";
import { oneLine } from "../../../protocol/text.ts";
import { hasFailed } from "../../../protocol/turn-text.ts";
import { connect } from "../daemon-control.ts";
import { currentFolder } from "../folder.ts";
import { farState } from "../joined.ts";
import { age, agentLabels, indent, report, shortId, style, table } from "../output.ts";
import { placeOf } from "../render/sessions.ts";

interface Options {
  adapter?: string;
  here?: boolean;
  unread?: boolean;
  runs?: boolean;
}

const HEADINGS: Record<Standing, string> = { waiting: "Needs you", new: "New", working: "Working", resting: "Idle" };
const TONES = { good: "green", warn: "yellow", bad: "red", plain: "dim" } as const;
const LINE_LENGTH = 110;

export function lsCommand(program: Command): void {
  program
    .command("ls")
    .description("list what needs you, what is new, and what is still working, on joined machines too")
    .option("--adapter <id>", "list only this agent's sessions")
    .option("--here", "list only this project's sessions")
    .option("--unread", "only those with a turn that nobody has seen")
    .option("--runs", "give each scripted run a row of its own")
    .action(list);
}

async function list(_options: unknown, command: Command): Promise<void> {
  const { adapter, here, unread, runs } = command.optsWithGlobals<Options>();
  const api = await connect();
  const [own, far] = await Promise.all([
    api.overview({ adapter, cwd: here ? currentFolder() : undefined }),
    here ? { sessions: [], requests: [] } : farState(api, "sessions", (there) => there.overview()),
  ]);
  const rank = (session: Session): number => STANDINGS.indexOf(standingOf(session));
  const all = [...own, ...far.sessions.filter((session) => !adapter || session.adapter === adapter)].toSorted(
    (a, b) => rank(a) - rank(b) || b.lastModified - a.lastModified,
  );
  const sessions = unread ? all.filter((session) => session.unread) : all;
  await report(command, sessions, async () => {
    if (sessions.length === 0)
      return unread ? "Nothing is unread." : "Nothing is live or unread. Start a session with `codetap new`.";
    const [near, label] = await Promise.all([api.requests(), agentLabels(api)]);
    const requests = [...near, ...far.requests];
    const folded = sessions.filter(
      ({ scripted, pinned, state }) => scripted && !runs && !pinned && state !== "waiting",
    );
    const shown = sessions.filter((session) => !folded.includes(session));
    const rows = table(shown.map((session) => cellsOf(session, label))).split("\n");
    const groups = STANDINGS.flatMap((standing) => {
      const lines = shown.flatMap((session, index) =>
        standingOf(session) === standing ? [rows[index] ?? ""].concat(detailsOf(session, requests).map(indent)) : [],
      );
      return lines.length > 0 ? `${style("bold", HEADINGS[standing])}\n${indent(lines.join("\n"))}` : [];
    });
    return [...groups, ...(folded.length > 0 ? [renderRuns(folded)] : [])].join("\n\n");
  });
}

function cellsOf(session: Session, label: (adapter: string) => string): string[] {
  const { sessionId, adapter, state, lastModified, title } = session;
  const turn = endedTurn(session);
  const verdict = turn && verdictOf(turn);
  const { files = 0, added, removed } = turn?.changes ?? {};
  return [
    shortId(sessionId),
    withAccount(label(adapter), session.account),
    style("dim", state),
    verdict ? style(TONES[verdict.tone], verdict.label.toLowerCase()) : "",
    placeOf(session),
    style("dim", age(lastModified)),
    oneLine(title, 60) +
      (files > 0 ? style("dim", ` · ${files} file${files === 1 ? "" : "s"} +${added} −${removed}`) : ""),
  ];
}

function detailsOf(session: Session, requests: OpenRequest[]): string[] {
  const turn = endedTurn(session);
  const request = requests.find(({ sessionId }) => sessionId === session.sessionId);
  const { said, asked } = turn
    ? gistOf(turn, session.limitWait)
    : { said: request ? undefined : (session.trouble ?? session.step) };
  const waits =
    request && [request.title, request.tool?.summary].filter(Boolean).join(request.title.endsWith("?") ? " " : ": ");
  return [
    ...(said ? [oneLine(said, LINE_LENGTH)] : []),
    ...[asked, waits].flatMap((text) => (text ? style("yellow", oneLine(text, LINE_LENGTH)) : [])),
  ];
}

function renderRuns(runs: Session[]): string {
  const counts = {
    running: runs.filter(({ state }) => state !== "saved").length,
    unread: runs.filter(({ unread }) => unread).length,
    failed: runs.filter(({ lastTurn }) => hasFailed(lastTurn)).length,
  };
  const facts = Object.entries(counts).flatMap(([word, count]) => (count > 0 ? `${count} ${word}` : []));
  return `${style("bold", "Scripted runs")}: ${facts.join(", ")}. ${style("dim", "--runs lists them.")}`;
}
