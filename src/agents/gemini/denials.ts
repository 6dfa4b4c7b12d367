import type { FollowedConversation } from "../conversation/format.ts";

const RECENT_ITEMS = 20;

/**
 * Gemini takes a denied call out of the conversation and keeps its prompt. So the model would find that prompt unanswered
 * before the next one, and try the call again. This is what it must be told, if the last turn ended so.
 */
export function denialRemark(conversation: FollowedConversation | undefined): string | undefined {
  const items = conversation?.newestPage(RECENT_ITEMS).items ?? [];
  const last = items.slice(items.findLastIndex(({ kind }) => kind === "user" || kind === "assistant") + 1);
  const denied = last.flatMap((item) =>
    item.kind === "tool" && item.status === "denied" ? `\`${item.summary}\`` : [],
  );
  if (denied.length === 0) return undefined;
  return `In answer to the previous request you tried ${denied.join(", ")}. The user denied that, so it did not run and that turn ended. Do not try it again unless they ask.`;
}
