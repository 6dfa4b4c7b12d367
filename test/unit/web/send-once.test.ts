import { expect, test } from "vitest";
import { sendOnce } from "../../../src/clients/web/lib/send-once.ts";
import { CodeTapError } from "../../../src/protocol/errors.ts";
import type { StartBody } from "../../../src/protocol/session.ts";
import { memorySlot } from "./memory-slot.ts";

async function distinctIds(prompts: string[], error?: CodeTapError): Promise<number> {
  const ids = new Set<string | undefined>();
  const slot = memorySlot();
  const start = ({ id }: StartBody): Promise<{ sessionId: string }> => {
    ids.add(id);
    return error ? Promise.reject(error) : Promise.resolve({ sessionId: "s" });
  };
  for (const prompt of prompts) await sendOnce(start, { cwd: "/p", prompt }, slot).catch(() => undefined);
  return ids.size;
}

test("only the same start, after no reply, keeps its id", async () => {
  const offline = new CodeTapError("offline", "");
  expect(await distinctIds(["a\nb", "a\nb"], offline)).toBe(1);
  expect(await distinctIds(["a", "b"], offline)).toBe(2);
  expect(await distinctIds(["a", "a"], new CodeTapError("agent_failed", ""))).toBe(2);
  expect(await distinctIds(["a", "a"])).toBe(2);
});
