import { endedTurn, gistOf, needsYou, standingOf, STANDINGS, verdictOf } from "../../../protocol/news.ts";
import type { OpenRequest } from "../../../protocol/request.ts";
import type { Session } from "../../../protocol/session.ts";
import { revealControls } from "../../../protocol/text.ts";
import { foldTitle } from "../../../protocol/title-text.ts";
import { age, style, width } from "../output.ts";
import { cell, cut } from "./fit.ts";

export interface Row {
  session: Session;
  /** The one that has waited longest. */
  request?: OpenRequest;
  needsYou: boolean;
  /** The user is attached to it. */
  isHere: boolean;
}

const STATES = { waiting: "needs you", new: "new", working: "working", resting: "idle" };
const TONES = { good: "green", warn: "yellow", bad: "red", plain: "dim" } as const;
const WIDE_ENOUGH = 70;

/** Those that need the user come first, the longest wait on top. Each word of the filter must be somewhere in a row. */
export function rowsOf(sessions: Session[], requests: readonly OpenRequest[], filter: string, here?: string): Row[] {
  const words = foldTitle(filter).split(" ");
  const rank = (row: Row): number => (row.needsYou ? 0 : STANDINGS.indexOf(standingOf(row.session)));
  const order = (row: Row): number => (row.needsYou ? (row.request?.since ?? 0) : -row.session.lastModified);
  const rows = sessions.map((session) => ({
    session,
    request: requests.find(({ sessionId }) => sessionId === session.sessionId),
    needsYou: needsYou(session, requests),
    isHere: session.sessionId === here,
  }));
  const matches = (row: Row): boolean => {
    const { title, project, branch, adapter, sessionId } = row.session;
    const text = foldTitle([title, project.name, branch, adapter, stateOf(row), outcomeOf(row).label].join(" "));
    return words.every((word) => text.includes(word) || (word.length > 3 && sessionId.startsWith(word)));
  };
  return rows
    .filter(({ session, request }) => session.state !== "saved" || session.unread || session.limitWait || request)
    .filter(matches)
    .toSorted((a, b) => rank(a) - rank(b) || order(a) - order(b));
}

export function renderRows(rows: Row[], chosen: Row | undefined, columns: number): string[] {
  const widest = (text: (row: Row) => string, most: number): number =>
    Math.min(most, Math.max(0, ...rows.map((row) => width(cut(text(row), most)))));
  const outcomes = widest((row) => outcomeOf(row).label, 13);
  const agents = columns < WIDE_ENOUGH ? 0 : widest(({ session }) => session.adapter, 8);
  const projects = widest(({ session }) => session.project.name, Math.floor(columns / 5));
  return rows.map((row) => {
    const { adapter, project, title, lastModified } = row.session;
    const { label, tone } = outcomeOf(row);
    const facts = [
      row === chosen ? style("bold", "❯") : " ",
      style(row.needsYou ? "yellow" : stateOf(row) === "new" ? "bold" : "dim", cell(stateOf(row), 10)),
      ...(outcomes > 0 ? [style(tone, cell(label, outcomes + 1))] : []),
      ...(agents > 0 ? [style("dim", cell(adapter, agents + 1))] : []),
      `${cell(project.name, projects)}  `,
    ].join(" ");
    const end = (row.isHere ? "here" : age(row.request?.since ?? lastModified)).padStart(5);
    const name = cell(title, columns - width(facts) - end.length);
    return facts + (row === chosen ? style("bold", name) : name) + style("dim", end);
  });
}

/** Two lines on what it asks, or on what it last said or does. */
export function renderGist({ session, request }: Row, columns: number): string[] {
  if (request) {
    const detail = request.tool?.summary ?? request.questions?.[0]?.text ?? request.text ?? "";
    const shown = detail === request.title ? "" : revealControls(detail);
    return [style("yellow", cut(request.title, columns)), cut(shown, columns)];
  }
  const turn = endedTurn(session);
  const { said, asked } = turn ? gistOf(turn, session.limitWait) : { said: session.trouble ?? session.step };
  return [cut(said ?? "", columns), style("yellow", cut(asked ?? "", columns))];
}

function stateOf(row: Row): string {
  return STATES[row.needsYou ? "waiting" : standingOf(row.session)];
}

function outcomeOf({ session, request }: Row): { label: string; tone: (typeof TONES)[keyof typeof TONES] } {
  const turn = request?.turnId ? session.lastTurn : endedTurn(session);
  if (request && !turn) return { label: request.kind, tone: "yellow" };
  const verdict = turn && verdictOf(turn);
  return { label: verdict?.label.toLowerCase() ?? "", tone: TONES[verdict?.tone ?? "plain"] };
}
