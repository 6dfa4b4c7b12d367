// A daemon may die after any entry of a relay's log. The next one must bring the journal to the same end.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { PermissionOptionKind, SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { expect, onTestFinished, test } from "vitest";
import { copilot } from "../../../src/agents/acp/copilot.ts";
import { optionsIn, settingsOf } from "../../../src/agents/acp/options.ts";
import type { Profile } from "../../../src/agents/acp/profile.ts";
import { qwen } from "../../../src/agents/acp/qwen.ts";
import { LogReader } from "../../../src/agents/acp/reader.ts";
import { RelayLog } from "../../../src/agents/acp/relay/log.ts";
import type { Entry, Happening } from "../../../src/agents/acp/relay/wire.ts";
import { type Card, formCard } from "../../../src/agents/acp/requests.ts";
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

const ask = (toolCall: ToolCallUpdate, kinds: PermissionOptionKind[] = ["allow_once", "allow_always"]): Happening => ({
  type: "asked",
  ask: {
    permission: { sessionId: "s", toolCall, options: kinds.map((kind) => ({ kind, optionId: kind, name: kind })) },
  },
});

const numbered = (log: Happening[]): Entry[] => log.map((happening, n) => ({ ...happening, n, at: 1000 + n }));

function read(profile: Profile, entries: Entry[]): { reader: LogReader; events: AgentEvent[] } {
  const events: AgentEvent[] = [];
  const reader = new LogReader(profile, { folder: "/launch", env: {} } as Launch, (event) => events.push(event));
  for (const entry of entries) reader.read(entry);
  return { reader, events };
}

function eventsOf(profile: Profile, log: Happening[]): AgentEvent[] {
  return read(profile, numbered([READY, ...log])).events;
}

function cardsOf(log: Happening[]): Card[] {
  return [...read(copilot, numbered([READY, PROMPT, ...log])).reader.cards.values()];
}

function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "acp-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

function told(profile: Profile, log: Happening[]): string[] {
  return eventsOf(profile, log).flatMap((event) => {
    if (event.type === "turn-ended") return event.end.outcome;
    return event.type === "item" && event.item.kind !== "tool" ? `${event.item.kind}: ${event.item.text}` : [];
  });
}

test("wherever a daemon stopped, the next one writes the rest of the journal, and nothing twice", () => {
  const folder = newFolder();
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

test("a call that keeps sending all its output does not swell the log, and reads the same", () => {
  const path = join(newFolder(), "relay.jsonl");
  const log = new RelayLog(path);
  const progress = Array.from({ length: 400 }, (_, step) =>
    update({
      sessionUpdate: "tool_call_update",
      toolCallId: step % 2 ? "one" : "two",
      rawOutput: `${step}`.repeat(20_000),
    }),
  );
  const ends = [done("one"), update({ sessionUpdate: "tool_call_update", toolCallId: "two", status: "failed" })];
  const all = [READY, PROMPT, call("one"), call("two"), ...progress, ...ends, say("a"), say("b"), END].map((one) =>
    log.add(one),
  );
  const inFile = readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as Entry);
  expect(log.after(0)).toHaveLength(all.length - progress.length + 4);
  expect(statSync(path).size).toBeLessThan(2_000_000);
  expect(statSync(path).mode & 0o077).toBe(0);
  for (const kept of [log.after(0), inFile]) expect(read(qwen, kept).events).toEqual(read(qwen, all).events);
});

test("an idle agent's heartbeat does not swell the log", () => {
  const log = new RelayLog(join(newFolder(), "relay.jsonl"));
  for (let beat = 0; beat < 100; beat++) log.add({ type: "extension", method: "_heartbeat", params: { beat } });
  expect(log.after(0).map(({ n }) => n)).toEqual([1, 100]);
});

test("a card shows nothing of an earlier call with the same id", () => {
  const [card] = cardsOf([call("ls"), done("ls"), ask({ toolCallId: "ls", kind: "execute", title: "rm -r src" })]);
  expect(card?.tool?.input).toBe("rm -r src");
});

test("a grant is offered only where its calls can be told from others, and is the same just for those", () => {
  const run = (rawInput: object): ToolCallUpdate => ({
    toolCallId: JSON.stringify(rawInput),
    kind: "execute",
    rawInput,
  });
  const edit = (...paths: string[]): ToolCallUpdate => ({
    toolCallId: paths.join(),
    kind: "edit",
    locations: paths.map((path) => ({ path })),
  });
  const grants = (...calls: ToolCallUpdate[]): unknown[] => calls.map((one) => cardsOf([ask(one)])[0]?.grant);
  expect(grants(run({ command: "make", description: "Build" }))).toEqual(grants(run({ command: "make" })));
  const others = grants(
    run({ command: "make" }),
    run({ command: "make", directory: "/" }),
    run({ command: "make; rm x" }),
    edit("/a"),
    edit("/b"),
  );
  expect(new Set(others.filter(Boolean)).size).toBe(5);
  const unsure = [run({}), edit(), edit("a"), edit("/a", "/b"), { ...edit("/a"), kind: "delete" as const }];
  expect(grants(...unsure).filter(Boolean)).toEqual([]);
  expect(cardsOf([ask(edit("/a"), ["allow_once"])])[0]?.options.map(({ id }) => id)).toEqual(["allow", "deny"]);
});

test("a form whose fields cannot be shown cannot be submitted", () => {
  const optionsOf = (properties: object): string[] =>
    formCard({ sessionId: "s", mode: "form", message: "Sure?", requestedSchema: { properties } } as Parameters<
      typeof formCard
    >[0]).options.map(({ id }) => id);
  expect([optionsOf({}), optionsOf({ odd: { $ref: "#/other" } })]).toEqual([["submit", "cancel"], ["cancel"]]);
});

test("Copilot's own /model changes the model that is shown, and a reply with those words does not", () => {
  const modelAfter = (command?: string): string | undefined => {
    const log: Happening[] = [
      { type: "kept", memory: { sessionId: "s", options: optionsIn({}, "old"), commands: [] } },
      { type: "called", key: "k", note: { to: "prompt", text: "go", pictures: [], command } },
      say("Model changed from old to new for this session"),
    ];
    return settingsOf(copilot, read(copilot, numbered(log)).reader.memory.options).model;
  };
  expect([modelAfter("model"), modelAfter()]).toEqual(["new", "old"]);
});

test("a folder that Qwen Code lists as untrusted is not trusted for being in one that is", () => {
  const HOME = newFolder();
  const [mine, cloned] = [join(HOME, "code", "mine"), join(HOME, "code", "cloned")];
  for (const folder of [HOME, mine, cloned]) mkdirSync(join(folder, ".qwen"), { recursive: true });
  const rules = { [join(HOME, "code")]: "TRUST_FOLDER", [cloned]: "DO_NOT_TRUST" };
  writeFileSync(join(HOME, ".qwen", "trustedFolders.json"), JSON.stringify(rules));
  expect([mine, cloned].map((cwd) => qwen.trusts?.(cwd, { HOME }))).toEqual([true, false]);
});
