import type { Item } from "../../../../../protocol/item.ts";
import type { Message } from "../../../../../protocol/message.ts";
import { comparable } from "../../../../../protocol/prompt-text.ts";
import type { OpenRequest } from "../../../../../protocol/request.ts";
import type { Session } from "../../../../../protocol/session.ts";
import { byDeparture } from "../../../../../protocol/state.ts";
import type { LocalMessage } from "../../../connection/outbox.ts";

export type Pending = ({ heldBy: "daemon" } & Message) | ({ heldBy: "phone" } & LocalMessage);

/** One entry per message on its way, in the order they will go. */
export function pendingMessages(
  sessionId: string,
  known: readonly Message[],
  local: readonly LocalMessage[],
  items: readonly Item[],
): Pending[] {
  const atDaemon = known.filter((message) => message.sessionId === sessionId).toSorted(byDeparture);
  const onPhone = local.filter(
    (message) => message.sessionId === sessionId && !atDaemon.some(({ id }) => id === message.id),
  );
  return [
    ...atDaemon
      .filter((message) => !hasArrived(message, items))
      .map((message): Pending => ({ ...message, heldBy: "daemon" })),
    ...onPhone.map((message): Pending => ({ ...message, heldBy: "phone" })),
  ];
}

/**
 * The label of the button that hurries a queued message. "Send now" overrides a turn, a limit, a schedule or a hold. A
 * trim or a dialog holds up every message, so then the button can only move it to the front.
 */
export function hurryLabel(
  message: Pick<Message, "held" | "sendAt">,
  isFirst: boolean,
  session: Pick<Session, "state" | "limitWait"> | undefined,
  request: Pick<OpenRequest, "kind" | "turnId"> | undefined,
): string | undefined {
  const isAtDialog = request?.kind === "dialog" && !request.turnId;
  const isPassable = session?.limitWait || session?.state === "busy" || (session?.state === "waiting" && !isAtDialog);
  if (message.held || message.sendAt !== undefined || isPassable) return "Send now";
  return isFirst ? undefined : "Send first";
}

/** The prompt's item can come a moment before the news that its message was delivered. */
function hasArrived(message: Message, items: readonly Item[]): boolean {
  if (message.state !== "sent") return false;
  const prompt = items.findLast(({ kind }) => kind === "user");
  return (
    prompt?.kind === "user" &&
    (prompt.at ?? 0) >= message.createdAt &&
    comparable(prompt.text) === comparable(message.text)
  );
}
