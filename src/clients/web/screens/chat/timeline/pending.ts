import type { Item } from "../../../../../protocol/item.ts";
import type { Message } from "../../../../../protocol/message.ts";
import { comparable } from "../../../../../protocol/prompt-text.ts";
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
