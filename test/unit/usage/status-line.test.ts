import { expect, test } from "vitest";
import type { AgentEvent } from "../../../src/agents/adapter.ts";
import { StatusLimits } from "../../../src/agents/claude/limits.ts";
import type { FollowedConversation } from "../../../src/agents/conversation/format.ts";
import type { Item } from "../../../src/protocol/item.ts";

test("Claude Code's status line dates a figure that it repeats by the last reply, and a new one by now", () => {
  const items: Item[] = [
    { id: "1", kind: "assistant", text: "Done", at: 1000 },
    { id: "2", kind: "user", text: "More", at: 2000 },
  ];
  const conversation = { newestPage: () => ({ items, before: null }) } as unknown as FollowedConversation;
  const events: AgentEvent[] = [];
  const limits = new StatusLimits({ conversation: () => conversation, emit: (event) => events.push(event) });
  const week = { seven_day: { used_percentage: 7, resets_at: 9 } };
  const began = Date.now();
  // As after a restart of the daemon, a redraw, the end of a window, and a reply.
  for (const used of [42, 42, undefined, 43])
    limits.read({ rate_limits: { ...week, five_hour: used && { used_percentage: used, resets_at: 5 } } });
  limits.read({ rate_limits: null });
  const figures = events.flatMap((event) => (event.type === "limits" ? event.figure : []));
  expect(figures.map(({ at }) => (at >= began ? "now" : at))).toEqual([1000, 1000, 1000, "now"]);
  expect(figures[0]?.windows).toEqual([
    { minutes: 300, usedPercent: 42, resetsAt: 5000 },
    { minutes: 10_080, usedPercent: 7, resetsAt: 9000 },
  ]);
});
