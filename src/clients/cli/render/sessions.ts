import { withAccount } from "../../../protocol/account-text.ts";
import type { Item } from "../../../protocol/item.ts";
import type { OpenRequest } from "../../../protocol/request.ts";
import type { Review } from "../../../protocol/review.ts";
import type { Session } from "../../../protocol/session.ts";
import { oneLine, plainText, revealControls } from "../../../protocol/text.ts";
import { describeWait } from "../../../protocol/time-text.ts";
import { isOutputRedundant, statusLabel, usersWords } from "../../../protocol/tool-text.ts";
import { failureLabel } from "../../../protocol/turn-text.ts";
import type { Placed } from "../joined.ts";
import { age, indent, shortId, style, table } from "../output.ts";

const STATE_STYLES = { starting: "dim", idle: "dim", busy: "green", waiting: "yellow", saved: "dim" } as const;
const TOOL_MARKS: Record<string, string> = { running: "…", done: "✓", failed: "✗" };

export function placeOf({ machine, project, branch }: Placed<Session>): string {
  return oneLine(`${machine ? `${machine}:` : ""}${project.name}${branch ? ` (${branch})` : ""}`, 40);
}

export function renderSessions(sessions: Placed<Session>[], label: (adapter: string) => string): string {
  return table(
    sessions.map((session) => {
      const { sessionId, adapter, state, lastModified, title, pinned, archived, lastTurn } = session;
      const failure = failureLabel(session)?.toLowerCase();
      const why = session.limitWait ? describeWait(session.limitWait, Date.now()) : lastTurn?.reason;
      const reason = failure && why ? style("red", ` · ${oneLine(why, 80)}`) : "";
      return [
        shortId(sessionId),
        withAccount(label(adapter), session.account),
        failure ? style("red", state === "saved" ? `saved, ${failure}` : failure) : style(STATE_STYLES[state], state),
        placeOf(session),
        style("dim", age(lastModified)),
        oneLine(title, 60) + (pinned || archived ? style("dim", archived ? " (archived)" : " (pinned)") : "") + reason,
      ];
    }),
  );
}

export function renderItem(item: Item): string {
  switch (item.kind) {
    case "user":
      return asUser(item.text);
    case "assistant":
      return plainText(item.text) + (item.interrupted ? style("dim", " … (interrupted)") : "");
    case "thinking":
      return style("dim", `Thinking: ${oneLine(item.text, 100)}`);
    case "notice":
      return style(item.level === "error" ? "red" : "dim", plainText(item.text));
    case "tool": {
      const counts = item.diff ? ` +${item.added ?? 0} −${item.removed ?? 0}` : "";
      const output = plainText(isOutputRedundant(item) ? "" : (item.output ?? ""))
        .trimEnd()
        .split("\n")
        .filter(Boolean);
      const shown = [
        ...output.slice(0, 5).map((line) => oneLine(line, 120)),
        ...(output.length > 5 ? [`… ${output.length - 5} more lines`] : []),
      ];
      const [label, words] = [statusLabel(item), usersWords(item)];
      const head = `• ${oneLine(`${item.name} ${item.summary}`, 120)}${counts} ${TOOL_MARKS[label] ?? label}`;
      return [head, ...shown.map((line) => style("dim", `  ${line}`)), ...(words ? [asUser(words)] : [])].join("\n");
    }
  }
}

function asUser(text: string): string {
  return style("bold", plainText(text).replace(/^/gm, "> "));
}

export function renderReview({ sessionId, adapter, account, subject, state, sent, findings, reason }: Review): string {
  const said = findings ?? reason;
  const head = `Review ${shortId(sessionId)} of the ${subject}, by ${withAccount(adapter, account)}: ${sent ? "sent back" : state}`;
  return said ? `${head}. ${style("dim", oneLine(said, 80))}` : head;
}

/** With the whole command or diff, since this is what the user approves. */
export function renderRequest(request: OpenRequest, from: string): string {
  const { id, title, text, tool, questions = [], options, subagent } = request;
  const asked = questions.map((question, index) => {
    const choices = question.choices.map(
      ({ label, description }) => `  - ${label}${description ? `: ${description}` : ""}`,
    );
    return [`${index + 1}. ${question.text}${question.multiple ? " (one or more)" : ""}`, ...choices].join("\n");
  });
  const body = [text, tool?.diff ? `${tool.summary}\n${tool.diff}` : (tool?.input ?? tool?.summary), ...asked]
    .filter(Boolean)
    .join("\n");
  const answers = options.map((option) => {
    const extra = option.id === "submit" ? questions.map((_, index) => ` --reply ${index + 1}=ANSWER`).join("") : "";
    const words = option.text === "required" ? " --text TEXT" : option.text ? " [--text REASON]" : "";
    return [`codetap answer ${shortId(id)} ${option.id}${extra}${words}`, style("dim", oneLine(option.label, 80))];
  });
  const grants = options.flatMap(({ id: option, covers }) => (covers ? `${option} covers ${covers}.` : []));
  return [
    `${style("bold", oneLine(title, 100))}  ${from}${subagent ? ` · ${oneLine(subagent, 40)}` : ""} · ${age(request.since)}`,
    ...(body ? [indent(revealControls(body).trimEnd())] : []),
    ...grants.map((grant) => indent(revealControls(grant))),
    ...(answers.length > 0 ? [indent(table(answers))] : []),
    ...(options.every((option) => option.id === "close")
      ? [indent(`codetap attach ${shortId(request.sessionId)}`)]
      : []),
  ].join("\n");
}
