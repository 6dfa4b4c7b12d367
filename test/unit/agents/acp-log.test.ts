// A daemon may die after any entry of a relay's log. The next one must bring the journal to the same end.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { expect, onTestFinished, test } from "vitest";
import { copilot } from "../../../src/agents/acp/copilot.ts";
import type { Profile } from "../../../src/agents/acp/profile.ts";
import { qwen } from "../../../src/agents/acp/qwen.ts";
import { LogReader } from "../../../src/agents/acp/reader.ts";
import type { Happening } from "../../../src/agents/acp/relay/wire.ts";
import { unheard } from "../../../src/agents/acp/unheard.ts";
import type { AgentEvent, Launch } from "../../../src/agents/adapter.ts";
import { appendToJournal, historyOf } from "../../../src/agents/conversation/journal.ts";

const READY: Happening = { type: "kept", memory: { sessionId: "s", options: [], commands: [], firstPrompt: "" } };
const PROMPT: Happening = { type: "called", key: "k", note: { to: "prompt", text: "go", pictures: [] } };
const END: Happening = { type: "replied", key: "k", result: { stopReason: "end_turn" } };

const update = (given: SessionUpdate): Happening => ({ type: "update", sessionId: "s", update: given });
const say = (text: string): Happening =>
  update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const call = (toolCallId: string): Happening =>
  update({ sessionUpdate: "tool_call", toolCallId, title: "Run", kind: "execute", rawInput: { command: toolCallId } });
const done = (toolCallId: string): Happening =>
  update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed", rawOutput: "out" });

function eventsOf(profile: Profile, log: Happening[]): AgentEvent[] {
  const events: AgentEvent[] = [];
  const reader = new LogReader(profile, { folder: "/launch", env: {} } as Launch, (event) => events.push(event));
  for (const [n, happening] of [READY, ...log].entries()) reader.read({ ...happening, n, at: 1000 + n });
  return events;
}

function told(profile: Profile, log: Happening[]): string[] {
  return eventsOf(profile, log).flatMap((event) => {
    if (event.type === "turn-ended") return event.end.outcome;
    return event.type === "item" && event.item.kind !== "tool" ? `${event.item.kind}: ${event.item.text}` : [];
  });
}

test("wherever a daemon stopped, the next one writes the rest of the journal, and nothing twice", () => {
  const folder = mkdtempSync(join(tmpdir(), "journal-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const log = [PROMPT, say("a"), say("b"), call("one"), call("two"), done("two"), say("c"), done("one"), say("d"), END];
  const all = eventsOf(qwen, log);
  const journals = all.map((_, heard) => {
    const path = join(folder, `${heard}.jsonl`);
    const write = (events: AgentEvent[]): void => {
      for (const event of events)
        if (event.type === "item" || event.type === "turn-ended")
          appendToJournal(path, { conversationId: "s", cwd: "/" }, event);
    };
    write(all.slice(0, heard));
    const journal = historyOf({}).follow({ id: "s", path }, () => undefined);
    write(unheard(all, journal));
    journal.close();
    return readFileSync(path, "utf8");
  });
  expect(journals[0]?.trim().split("\n")).toHaveLength(10);
  expect(new Set(journals).size).toBe(1);
});

test("a status line is told from a reply that begins like one", () => {
  expect(told(copilot, [PROMPT, say("Error: x"), say(" is undefined"), END]).slice(1)).toEqual([
    "assistant: Error: x is undefined",
    "completed",
  ]);
  expect(told(copilot, [PROMPT, say("half"), say("Error: 402 You have no quota"), END]).slice(1)).toEqual([
    "assistant: half",
    "notice: 402 You have no quota",
    "limited",
  ]);
  expect(
    told(copilot, [PROMPT, say("Error: a subagent failed"), call("one"), done("one"), say("fine"), END]).at(-1),
  ).toBe("completed");
});

test("a turn that the agent begins by itself has its own end, which is never that of a prompt", () => {
  const own = (name: string): Happening => ({ type: "extension", method: `_qwencode/${name}_turn`, params: {} });
  expect(told(qwen, [own("start"), say("woken"), own("end")])).toEqual(["assistant: woken", "completed"]);
  expect(told(qwen, [PROMPT, own("start"), own("end")])).toEqual(["user: go"]);
});
