import { expect, test } from "vitest";
import { presentTurn } from "../../../src/clients/web/screens/chat/turns/placing.ts";
import type { TextItem } from "../../../src/protocol/item.ts";
import type { Turn } from "../../../src/protocol/turn.ts";

test("a turn that was opened early gains its end and its changes", () => {
  const reply: TextItem = { id: "r", kind: "assistant", text: "done", at: 5000 };
  const ended: Turn = { id: "t", outcome: "completed", startedAt: 4000, endedAt: 6000 };
  const counted: Turn = { ...ended, changes: { files: 1, added: 2, removed: 0 } };
  expect(presentTurn({ reply }, [ended])).toBe(ended);
  expect(presentTurn({ turn: ended, reply }, [counted])).toBe(counted);
  expect(presentTurn({ reply: { ...reply, at: 1000 } }, [ended])).toBeUndefined();
});
