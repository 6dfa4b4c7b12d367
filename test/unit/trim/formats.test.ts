import { appendFileSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { AGENTS } from "../../support/agents.ts";
import { fixture, jsonLines, readWhole, saved } from "../conversation/support.ts";
import { scratchFolder } from "../scratch.ts";
import { heavy, MARKER, Trimmable, turns, WRITERS } from "./support.ts";

const [ONE, TWO, THREE] = [heavy("one"), heavy("two"), heavy("three")];
const PICTURE = "QUJD".repeat(50_000);

test.each([
  ["claude", "claude/interactive.jsonl"],
  ["codex", "codex/legacy.jsonl"],
  ["codex", "codex/paginated.jsonl"],
  ["gemini", "gemini/session.jsonl"],
] as const)(
  "a recorded conversation keeps its items through a trim, and comes back whole: %s %s",
  async (agent, name) => {
    const original = readFileSync(fixture(name), "utf8");
    const path = saved(original);
    const file = new Trimmable(agent, path);
    const ids = async (): Promise<string[]> =>
      (await readWhole(file.adapter.history!.files!.format, path)).items.map(({ id }) => id);
    const before = await ids();
    await file.trim(original.match(/(?<="(?:id|call_id)":")[^"]+/g) ?? []);
    expect(readFileSync(path, "utf8")).toContain(MARKER);
    expect(await ids()).toEqual(before);
    await file.undo();
    expect(readFileSync(path, "utf8")).toBe(original);
  },
);

test.each(AGENTS)("$displayName: every copy of a call is trimmed, but for its light arguments", async ({ id }) => {
  const path = saved([WRITERS[id].header, ...turns(id, [ONE, TWO])]);
  await new Trimmable(id, path).trim(["one"]);
  const text = readFileSync(path, "utf8");
  expect(text).not.toMatch(/one (argument|output)/);
  expect(text.split("\n").filter((line) => line.includes('"one"') && line.includes("a.txt"))).not.toEqual([]);
  expect(text).toContain(jsonLines(turns(id, [TWO], "one")));
});

test.each([
  ["claude", { ...WRITERS.claude.header, version: "3.0.0" }, "3.0.0"],
  ["codex", { type: "session_meta", payload: { id: "thread", history_mode: "packed" } }, "packed"],
  ["gemini", { ...WRITERS.gemini.header, $splice: {} }, "$splice"],
  ["codex", WRITERS.gemini.header, "None of its records"],
] as const)("%s: a file of an unknown format is refused", async (agent, header, why) => {
  await expect(new Trimmable(agent, saved([header])).calls()).rejects.toThrow(why);
});

describe("Claude Code", () => {
  const idsOf = (...records: object[]): Promise<string[]> =>
    new Trimmable("claude", saved([WRITERS.claude.header, ...records])).ids();

  test("what was rewound or compacted away is not listed", async () => {
    expect(await idsOf(...turns("claude", [ONE, TWO]), ...turns("claude", [THREE], "one"))).toEqual(["one", "three"]);
    const compactMetadata = { preservedMessages: { uuids: ["two-use", "two"] } };
    const boundary = { type: "system", subtype: "compact_boundary", uuid: "cut", parentUuid: null, compactMetadata };
    expect(await idsOf(...turns("claude", [ONE, TWO]), boundary, ...turns("claude", [THREE], "cut"))).toEqual([
      "three",
      "two",
    ]);
  });

  test("answers, refusals and calls that still run are not listed", async () => {
    const changed = (from: string, to: string): object[] =>
      JSON.parse(JSON.stringify(turns("claude", [ONE])).replace(from, to)) as object[];
    expect(await idsOf(...changed("Fetch", "AskUserQuestion"))).toEqual([]);
    expect(await idsOf(...changed("one output", "The user doesn't want to proceed"))).toEqual([]);
    expect(await idsOf(...turns("claude", [ONE]).slice(0, 2))).toEqual([]);
  });
});

describe("Codex", () => {
  const rollouts = (ownerOfPast: string): { past: string; file: Trimmable } => {
    const folder = scratchFolder();
    const [past, path] = [join(folder, "rollout-past.jsonl"), join(folder, "rollout-next.jsonl")];
    const kept = jsonLines([{ type: "session_meta", payload: { id: ownerOfPast } }, ...turns("codex", [ONE])]);
    writeFileSync(past, kept + jsonLines(turns("codex", [TWO])));
    const history_base = { thread_id: "past", end_byte_offset: Buffer.byteLength(kept) };
    const header = { type: "session_meta", payload: { id: "thread", history_base } };
    writeFileSync(path, jsonLines([header, ...turns("codex", [THREE])]));
    return { past, file: new Trimmable("codex", path) };
  };

  test("a reverted thread is trimmed in both its files", async () => {
    const { past, file } = rollouts("thread");
    const original = readFileSync(past, "utf8");
    expect(await file.ids()).toEqual(["one", "three"]);
    await file.trim(["one", "three"]);
    expect([await file.ids(), file.backups.numbers()]).toEqual([[], [1]]);
    await file.undo();
    expect([await file.ids(), readFileSync(past, "utf8")]).toEqual([["one", "three"], original]);
  });

  test("a fork leaves its parent's file alone, and says whose it is", async () => {
    const { file } = rollouts("parent");
    expect([await file.ids(), file.conversation.inheritsFrom]).toEqual([["three"], "parent"]);
  });

  test("an undo moves no offset, even for a copy of the marker", async () => {
    const path = saved([WRITERS.codex.header, ...turns("codex", [ONE])]);
    const file = new Trimmable("codex", path);
    await file.trim(["one"]);
    const { payload } = JSON.parse(readFileSync(path, "utf8").trim().split("\n").at(-1)!) as { payload: object };
    appendFileSync(path, jsonLines([{ type: "compacted", payload: { replacement_history: [payload] } }]));
    const { size } = statSync(path);
    await file.undo();
    expect(statSync(path).size).toBe(size);
    expect(readFileSync(path, "utf8")).toContain(ONE.output);
  });

  test("what was rolled back or compacted away is not listed", async () => {
    const idsAfter = (record: object): Promise<string[]> =>
      new Trimmable("codex", saved([WRITERS.codex.header, ...turns("codex", [ONE, TWO]), record])).ids();
    expect(await idsAfter({ type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } })).toEqual([
      "one",
    ]);
    expect(await idsAfter({ type: "compacted", payload: { replacement_history: [] } })).toEqual([]);
  });
});

describe("Gemini CLI", () => {
  test("an undo also restores the copies that a resume made of the marker", async () => {
    const records = [WRITERS.gemini.header, ...turns("gemini", [ONE])];
    const path = saved(records);
    const file = new Trimmable("gemini", path);
    await file.trim(["one"]);
    appendFileSync(path, jsonLines([JSON.parse(readFileSync(path, "utf8").trim().split("\n").at(-1)!) as object]));
    await file.undo();
    expect(readFileSync(path, "utf8")).toBe(jsonLines([...records, records.at(-1)!]));
  });

  test("what was rewound or removed is not listed", async () => {
    const idsAfter = (record: object): Promise<string[]> =>
      new Trimmable("gemini", saved([WRITERS.gemini.header, ...turns("gemini", [ONE, TWO]), record])).ids();
    expect(await idsAfter({ $rewindTo: "two-prompt" })).toEqual(["one"]);
    expect(await idsAfter({ $patch: { removeIds: ["one-use", "one-result"] } })).toEqual(["two"]);
  });

  test("a picture that a tool read is trimmed and weighs as a picture; the user's own stays", async () => {
    const response = { id: "one", name: "read_file", response: { output: "Binary content provided (1 item(s))." } };
    const content = [
      { functionResponse: response },
      { inlineData: { data: PICTURE } },
      { inlineData: { data: "mine".repeat(99) } },
    ];
    const records = [
      WRITERS.gemini.header,
      { id: "use", type: "gemini", toolCalls: [{ id: "one", name: "read_file", args: {} }] },
      { id: "result", type: "user", content },
    ];
    const path = saved(records);
    const file = new Trimmable("gemini", path);
    expect((await file.calls())[0]?.tokens).toBeLessThan(2000);
    await file.trim(["one"]);
    expect(readFileSync(path, "utf8").match(/QUJD|"mine/g)).toEqual(['"mine']);
    await file.undo();
    expect(readFileSync(path, "utf8")).toBe(jsonLines(records));
  });

  test("the old single document is refused, with the way out", () => {
    expect(() => new Trimmable("gemini", fixture("gemini/single-file.json"))).toThrow("Resume it once");
  });
});
