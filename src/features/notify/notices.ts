import type { Message } from "../../protocol/message.ts";
import type { OpenRequest } from "../../protocol/request.ts";
import type { Session } from "../../protocol/session.ts";
import { oneLine, revealControls } from "../../protocol/text.ts";
import { hasFailed, nameOutcome } from "../../protocol/turn-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import type { Notice } from "./notifier.ts";

type About = Pick<Session, "sessionId" | "project" | "title">;

/** What an opened notification shows without cutting, on a phone and on a desktop. */
const LONGEST_COMMAND = 100;
const LONGEST_BODY = 240;
const SUMMARIES: Record<OpenRequest["kind"], string> = {
  approval: "An approval is waiting.",
  question: "A question is waiting.",
  plan: "A plan is waiting.",
  dialog: "A dialog is waiting.",
};

export function requestTag(id: string): string {
  return `request:${id}`;
}

/** The tag here of a joined machine's notice. */
export function tagOn(machineId: string, tag: string): string {
  return `${machineId}/${tag}`;
}

export function requestNotice(session: About, request: OpenRequest): Notice {
  const { id, kind, tool, questions } = request;
  const command = wholeCommand(request);
  const options = request.options.filter((option) => option.id === "allow" || option.id === "deny");
  // Such a request's title and text may be pieces of the screen, which stays on the machine.
  const isScraped = (kind === "dialog" && !request.turnId) || (kind === "approval" && !tool);
  const detail = isScraped ? SUMMARIES[kind] : (questions?.[0]?.text ?? tool?.summary ?? request.text);
  return {
    ...about(
      session,
      (kind === "approval" || kind === "dialog") && !isScraped ? request.title : SUMMARIES[kind].slice(0, -1),
    ),
    kind: "request",
    tag: requestTag(id),
    requestId: id,
    body: command ?? oneLine(revealControls(detail || request.title), LONGEST_BODY),
    summary: SUMMARIES[kind],
    options: command === undefined ? undefined : options.map((option) => ({ id: option.id, label: option.label })),
  };
}

/** Whoever stops a turn needs no telling, and the end of an agent has a notice of its own. */
export function turnNotice(session: About, turn: Turn): Notice | undefined {
  if (turn.outcome === "completed" && turn.summary) return news(session, "finished", "Finished", turn.summary);
  // An interruption has a reason only where nobody asked for it.
  return (hasFailed(turn) || turn.reason) && turn.cause !== "agent_ended"
    ? news(session, "failure", nameOutcome(turn), turn.reason ?? "")
    : undefined;
}

/** It leaves out the agent's last words, which come from its screen. */
export function crashNotice(session: About): Notice {
  return news(session, "failure", "The agent ended unexpectedly", "Open the session to see why, and to resume it.");
}

export function movedNotice(session: About, text: string): Notice {
  return { ...news(session, "failure", "Moved at a limit", text), tag: `moved:${session.sessionId}` };
}

export function undeliveredNotice(session: About, message: Message): Notice {
  const what = message.state === "failed" ? "A message was not delivered" : "A message may not have arrived";
  return { ...news(session, "failure", what, message.text), tag: `message:${session.sessionId}` };
}

/** Only what can be read in full may be allowed from a notification. */
function wholeCommand({ kind, tool }: OpenRequest): string | undefined {
  const command = kind === "approval" && tool?.category === "shell" && !tool.diff ? tool.input : undefined;
  return command && command.length <= LONGEST_COMMAND && !/[\p{C}\p{Zl}\p{Zp}]/u.test(command) ? command : undefined;
}

function news(session: About, kind: Notice["kind"], what: string, text: string): Notice {
  const body = `${oneLine(session.title, 60)}\n${oneLine(text, LONGEST_BODY)}`;
  return { ...about(session, what), kind, tag: `session:${session.sessionId}`, body, summary: "Tap to open it." };
}

function about({ sessionId, project }: About, what: string): Pick<Notice, "title" | "path" | "sessionId"> {
  const title = `${oneLine(project.name, 40)}: ${oneLine(revealControls(what), 80)}`;
  return { title, path: `/s/${encodeURIComponent(sessionId)}`, sessionId };
}
