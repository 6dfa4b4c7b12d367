import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { readPage } from "../../../src/agents/conversation/page.ts";
import { needFacet } from "../../../src/agents/facets.ts";
import { removeStubs } from "../../../src/agents/gemini/stubs.ts";
import { ADAPTERS } from "../../../src/agents/registry.ts";
import type { SessionRecord } from "../../../src/core/api.ts";
import { OpenConversation } from "../../../src/features/forks/conversation.ts";
import type { Item } from "../../../src/protocol/item.ts";
import { scratchFolder } from "../scratch.ts";

const FIXTURES = join(import.meta.dirname, "../../fixtures/conversations");

function open(
  agent: string,
  path: string,
): { itemsOf: (path: string) => Promise<Item[]>; forkBefore: (id?: string) => Promise<string | undefined> } {
  const adapter = needFacet(
    ADAPTERS.find(({ id }) => id === agent)!,
    "fork",
  );
  const record = { conversationId: "original", conversationPath: path, cwd: "/home/user/project" } as SessionRecord;
  const conversation = new OpenConversation(adapter, record);
  onTestFinished(() => conversation.close());
  // The file is not in this home, so Codex is not asked.
  const target = { binary: "", cwd: record.cwd, env: { HOME: scratchFolder() }, extraArgs: [] };
  return {
    itemsOf: async (file) => (await readPage(adapter.history!.files!.format, file, { limit: 1000 })).items,
    async forkBefore(id) {
      const { all, whole } = await conversation.cuts();
      return (await conversation.fork(all.find(({ next }) => next?.item.id === id) ?? whole, target))?.path;
    },
  };
}

function written(records: object[]): string {
  const path = join(scratchFolder(), "original.jsonl");
  fs.writeFileSync(path, records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  return path;
}

describe.each([
  ["claude", "interactive.jsonl"],
  ["codex", "paginated.jsonl"],
  ["codex", "paginated-edits-and-errors.jsonl"],
  ["codex", "legacy.jsonl"],
  ["gemini", "session.jsonl"],
  ["gemini", "interrupts.jsonl"],
  ["gemini", "single-file.json"],
])("%s, %s", (agent, name) => {
  test("a fork before any prompt, or at the end, shows just what came before", async () => {
    const path = join(FIXTURES, agent, name);
    const { itemsOf, forkBefore } = open(agent, path);
    const items = await itemsOf(path);
    const ends = [...items.flatMap(({ kind }, index) => (kind === "user" ? index : [])), items.length];
    expect(ends.length).toBeGreaterThan(2);
    for (const end of ends) {
      const [fork, past] = [await forkBefore(items[end]?.id), items.slice(0, end)];
      // With no reply, there may be nothing for the agent to go on with.
      const wanted = fork || past.some(({ kind }) => kind === "assistant") ? past : [];
      expect((fork ? await itemsOf(fork) : []).map(({ id }) => id)).toEqual(wanted.map(({ id }) => id));
    }
  });
});

test("Claude Code: what a rewind dropped stays out, and so does a mode that has been given up", async () => {
  const user = (uuid: string, parentUuid: string | null, permissionMode: string): object => {
    return { type: "user", uuid, parentUuid, permissionMode, message: { content: uuid } };
  };
  const reply = (uuid: string, parentUuid: string): object => ({
    type: "assistant",
    uuid,
    parentUuid,
    message: { content: uuid },
  });
  const path = written([
    ...[user("first", null, "acceptEdits"), reply("kept", "first")],
    { type: "queue-operation", operation: "enqueue", content: "queued" },
    ...[user("abandoned", "kept", "acceptEdits"), reply("gone", "abandoned")],
    user("anew", "kept", "plan"),
  ]);
  const text = fs.readFileSync((await open("claude", path).forkBefore("anew"))!, "utf8");
  expect(text).toMatch(/kept.*"plan"/s);
  expect(text).not.toMatch(/abandoned|anew|queued|acceptEdits/);
});

test("Codex: a prompt that joined a turn leaves the model's copy of it out too, and the newest settings hold", async () => {
  const event = (payload: object): object => ({ ordinal: 1, type: "event_msg", payload });
  const prompt = (id: string): object[] => [
    { ordinal: 1, type: "response_item", payload: { type: "message", role: "user", content: [{ text: id }] } },
    event({ type: "item_completed", item: { type: "UserMessage", id, content: [{ type: "text", text: id }] } }),
  ];
  const path = written([
    { ordinal: 0, type: "session_meta", payload: { id: "original" } },
    event({ type: "task_started" }),
    ...prompt("first"),
    ...prompt("steering"),
    event({
      type: "thread_settings_applied",
      thread_id: "original",
      thread_settings: { approval_policy: "untrusted" },
    }),
  ]);
  const text = fs.readFileSync((await open("codex", path).forkBefore("steering"))!, "utf8");
  expect(text).toMatch(/"forked_from_id":"original".*first.*untrusted/s);
  expect(text).not.toMatch(/steering|"thread_id":"original"/);
});

test("Gemini CLI: a list of messages in one record is cut in its middle", async () => {
  const messages = ["user", "gemini", "user", "gemini"].map((type, id) => ({
    id: `m${id}`,
    type,
    content: `text ${id}`,
  }));
  const { itemsOf, forkBefore } = open("gemini", written([{ sessionId: "original" }, { $set: { messages } }]));
  expect((await itemsOf((await forkBefore("m2"))!)).map(({ id }) => id)).toEqual(["m0", "m1"]);
});

test("Gemini CLI: the empty log that a resume leaves is removed, and no other", () => {
  const chats = scratchFolder();
  const logs = {
    "session-1-aaaaaaaa.jsonl": "Hello",
    "session-2-aaaaaaaa.jsonl": "<session_context>…</session_context>",
    "session-3-bbbbbbbb.jsonl": "<session_context>…</session_context>",
  };
  for (const [name, content] of Object.entries(logs))
    fs.writeFileSync(join(chats, name), `${JSON.stringify({ id: "m", type: "user", content })}\n`);
  removeStubs(chats);
  expect(fs.readdirSync(chats)).toEqual(["session-1-aaaaaaaa.jsonl", "session-3-bbbbbbbb.jsonl"]);
});
