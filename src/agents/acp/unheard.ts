import type { AgentEvent } from "../adapter.ts";
import type { FollowedConversation } from "../conversation/format.ts";

/** A new daemon reads the log again. This leaves out the events that an earlier daemon has already put in the journal. */
export function unheard(events: AgentEvent[], journal: FollowedConversation | undefined): AgentEvent[] {
  const whole = new Set(events.flatMap((event) => (event.type === "item" ? event.item.id : [])));
  const saved = new Map(journal?.newestPage(whole.size + 1).items.map((item) => [item.id, item]));
  const isSaved = (event: AgentEvent): boolean => {
    if (event.type === "turn-ended") return journal?.turnEnds.some(({ at }) => at === event.end.at) ?? false;
    if (event.type !== "item") return false;
    const [{ item }, known] = [event, saved.get(event.item.id)];
    if (known?.kind !== "tool" || item.kind !== "tool") return known !== undefined;
    return known.status !== "running" || item.status === "running";
  };
  // The journal is in the order of the events, and only its end can be read at once.
  const last = events.findLastIndex(isSaved);
  return events.filter((event, index) => {
    if (event.type === "text") return !whole.has(event.id);
    if (event.type === "tool") return !whole.has(event.item.id);
    return index > last || (event.type !== "item" && event.type !== "turn-ended");
  });
}
