import type { Message } from "../../../protocol/message.ts";
import { needsYou } from "../../../protocol/news.ts";
import { oneLine } from "../../../protocol/text.ts";
import { describeWait } from "../../../protocol/time-text.ts";
import { failureLabel } from "../../../protocol/turn-text.ts";
import type { LinkView } from "../../api/link.ts";
import { shortId, style } from "../output.ts";

/** The lines over the one that the user types in. */
export function statusOf(view: LinkView, sessionId: string, hint: string | undefined): string[] {
  if (view.status === "offline") return [style("red", "CodeTap is not running. The agent goes on.")];
  const session = view.sessions[sessionId];
  if (!session) return [];
  const { state, step, trouble, limitWait, lastTurn } = session;
  const failure = failureLabel(session);
  const why = limitWait ? `It ${describeWait(limitWait, Date.now())}.` : lastTurn?.reason;
  const doing = state === "busy" ? (trouble ?? step ?? "Working…") : state === "starting" ? "Starting…" : undefined;
  const messages = view.messages.filter((message) => message.sessionId === sessionId);
  const lines = [hint ?? doing ?? (failure && `${failure}. ${why ?? ""}`), describeQueue(messages, shortId(sessionId))];
  return lines.flatMap((line) => (line ? style("dim", oneLine(line, 200)) : []));
}

/** A line on how many other sessions need the user, while that is known and there are any. */
export function othersOf({ status, sessions, requests }: LinkView, sessionId: string, key: string): string[] {
  const { length } = Object.values(sessions).filter((one) => one.sessionId !== sessionId && needsYou(one, requests));
  if (status !== "online" || length === 0) return [];
  return [style("yellow", `${length} ${length === 1 ? "other needs" : "others need"} you · ${key}`)];
}

function describeQueue(messages: Message[], id: string): string | undefined {
  const lost = messages.find(({ state }) => state === "failed" || state === "unconfirmed");
  const queued = messages.filter(({ state }) => state === "queued");
  const count = queued.length === 1 ? "1 message is" : `${queued.length} messages are`;
  if (lost)
    return `"${oneLine(lost.text, 30)}" ${lost.state === "failed" ? "did not arrive" : "may not have arrived"}. See: codetap queue ${id}`;
  if (queued.some(({ held }) => held)) return `${count} held. To send: codetap release ${id}`;
  return queued.length > 0 ? `${count} queued.` : undefined;
}
