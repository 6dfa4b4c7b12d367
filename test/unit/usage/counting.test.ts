// The indexer counts made-up files of each agent, in this process.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Source } from "../../../src/agents/conversation/source.ts";
import { type Span, spansSince } from "../../../src/features/history/counts.ts";
import { openIndex } from "../../../src/features/history/index-file.ts";
import { Indexer } from "../../../src/features/history/indexer/indexer.ts";
import type { Report } from "../../../src/features/history/jobs.ts";
import { Days } from "../../../src/features/usage/days.ts";
import { Database } from "../../../src/platform/sqlite/database.ts";
import { Saved } from "../../history/saved.ts";
import type { AgentId } from "../../support/agents.ts";
import { Project } from "../changes/project.ts";

const NOON = Date.UTC(2026, 2, 10, 12);
const DAY = 86_400_000;
const CWD = "/work/shop";

const iso = (at: number): string => new Date(at).toISOString();
const linesOf = (records: object[]): string => records.map((record) => `${JSON.stringify(record)}\n`).join("");

class Site {
  readonly home = new Project().root;
  readonly reports: Report[] = [];
  readonly #index = openIndex(join(this.home, "index.db"));
  #jobs = 0;

  constructor() {
    new Database(join(this.home, "store.db")).close();
    onTestFinished(() => this.#index.close());
  }

  /** A conversation with a prompt, and then these records. */
  save(agent: AgentId, ...records: object[]): Saved {
    const saved = new Saved(this.home, agent, CWD, NOON - 60_000);
    saved.append([...saved.writer.prompt("Go"), ...records]);
    return saved;
  }

  write(path: string, ...records: object[]): void {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, linesOf(records));
  }

  /** Each time with a new indexer, as after the last one has left. */
  async spans(except?: string[]): Promise<Span[]> {
    const homes = ["claude", "codex", "gemini"].map((adapter) => ({ adapter, variables: { HOME: this.home } }));
    const report = async (one: Report): Promise<void> => void this.reports.push(one);
    await new Indexer(this.#index, join(this.home, "store.db"), report).take({ id: ++this.#jobs, homes, copies: [] });
    return spansSince(this.#index, 0, except);
  }

  async sum(field: "input" | "cached" | "output" | "costUsd"): Promise<number> {
    return (await this.spans()).reduce((sum, span) => sum + span[field], 0);
  }
}

function reply(id: string, output: number, extra: object = {}, at = NOON): object {
  const usage = {
    input_tokens: 10,
    cache_creation_input_tokens: 200,
    cache_read_input_tokens: 3000,
    output_tokens: output,
  };
  const message = { id, model: "opus", content: [{ type: "text", text: "x".repeat(400) }], usage };
  return {
    type: "assistant",
    uuid: crypto.randomUUID(),
    sessionId: "own",
    timestamp: iso(at),
    cwd: `${CWD}/src`,
    message,
    ...extra,
  };
}

/** The totals after so many replies of 100 tokens of output, at a dollar each. */
function costState(replies: number, startTime = NOON - DAY): object {
  const tokens = {
    inputTokens: 10,
    cacheCreationInputTokens: 200,
    cacheReadInputTokens: 3000,
    outputTokens: 100,
    costUSD: 1,
  };
  const totals = Object.fromEntries(Object.entries(tokens).map(([name, count]) => [name, count * replies]));
  return { type: "cost-state", startTime, modelUsage: { "opus[1m]": totals } };
}

describe("Claude Code", () => {
  test("a reply counts once and whole, over its records and in a fork", async () => {
    const site = new Site();
    const first = [reply("a", 3), reply("a", 3), reply("a", 90)];
    site.save("claude", ...first, reply("b", 10));
    site.save("claude", ...first.slice(0, 2), reply("c", 1));
    expect(await site.spans()).toEqual([
      { start: NOON, adapter: "claude", cwd: CWD, model: "opus", input: 9630, cached: 9000, output: 101, costUsd: 0 },
    ]);
    expect(site.reports.map(({ type }) => type).slice(-2)).toEqual(["indexed", "counted"]);
  });

  test("subagents count in each layout, for their parent's folder, also those that come later", async () => {
    const site = new Site();
    const saved = site.save("claude", reply("inline", 1, { isSidechain: true }));
    const folder = join(saved.path.replace(".jsonl", ""), "subagents");
    site.write(join(dirname(saved.path), "agent-old.jsonl"), reply("beside", 10));
    site.write(join(folder, "agent-new.jsonl"), reply("inline", 1), reply("own", 100));
    expect(await site.spans()).toMatchObject([{ cwd: CWD, output: 111 }]);
    site.write(join(folder, "workflows", "one", "agent-deep.jsonl"), reply("deep", 1000));
    saved.append([reply("after", 10_000)]);
    expect(await site.spans()).toMatchObject([{ cwd: CWD, output: 11_111 }]);
  });

  test("a file that grows byte by byte counts as the whole does, and only its end is read", async () => {
    const site = new Site();
    const saved = site.save("claude", ...Array.from({ length: 500 }, (_, index) => reply(`old${index}`, 1)));
    await site.spans();
    const more = linesOf([reply("a", 3), reply("a", 90), costState(2)]);
    // Just after a brace, half a record looks like a whole one.
    const cuts = [0, ...[...more.matchAll(/[}\n]/g)].map(({ index }) => index + 1)];
    for (const [index, cut] of cuts.slice(1).entries()) {
      fs.appendFileSync(saved.path, more.slice(cuts[index], cut));
      await site.spans();
    }
    expect([await site.sum("output"), await site.sum("costUsd")]).toEqual([590, 2]);

    saved.append([reply("b", 7)]);
    const read = vi.spyOn(Source.prototype, "read");
    onTestFinished(() => read.mockRestore());
    expect(await site.sum("output")).toBe(597);
    const middle = fs.statSync(saved.path).size / 2;
    expect(read.mock.calls.filter(([offset, length]) => offset <= middle && offset + length > middle)).toEqual([]);
  });

  test("a trim, a move and a deletion change nothing, and a later reply still counts", async () => {
    const site = new Site();
    const saved = site.save("claude", reply("a", 100), reply("b", 100), costState(2));
    const before = await site.spans();
    fs.writeFileSync(saved.path, fs.readFileSync(saved.path, "utf8").replaceAll("x".repeat(400), "[trimmed]"));
    saved.append([reply("c", 5)]);
    expect(await site.spans()).toEqual([{ ...before[0], input: 9630, cached: 9000, output: 205 }]);
    const moved = join(dirname(saved.path), `${crypto.randomUUID()}.jsonl`);
    fs.renameSync(saved.path, moved);
    expect([await site.sum("output"), await site.sum("costUsd")]).toEqual([205, 2]);
    fs.rmSync(moved);
    expect(await site.sum("output")).toBe(205);
  });

  test("a cost goes to the days of its replies, and a fork does not pay for its parent", async () => {
    const site = new Site();
    const [a, b] = [reply("a", 100, {}, NOON - DAY), reply("b", 100)];
    site.save("claude", a, b, costState(2), costState(2), reply("c", 100, {}, NOON + DAY), costState(3));
    const copies = [a, b].map((one) => ({ ...one, requestSessionId: "parent" }));
    site.save("claude", ...copies, reply("d", 100, {}, NOON + 2 * DAY), costState(3));
    // It was saved by a version that saved no cost.
    site.save("claude", reply("e", 100, {}, NOON - 3 * DAY), reply("f", 100), costState(1, NOON));
    const days = (await site.spans()).map(({ start, model, costUsd }) => [(start - NOON) / DAY, model, costUsd]);
    expect(days).toEqual([-3, -1, 0, 1, 2].map((day, index) => [day, "opus", [0, 1, 2, 1, 1][index]]));
  });

  test("damaged lines and absurd counts cost only themselves", async () => {
    const site = new Site();
    const saved = site.save("claude", reply("a", 1e300), reply("b", -5), reply("c", 1, { timestamp: "soon" }));
    fs.appendFileSync(saved.path, '{"usage": \n');
    saved.append([{ type: "assistant", message: { usage: "none" } }, reply("d", 7)]);
    expect(await site.sum("output")).toBe(7);
  });
});

const tokens = (input: number): object => ({
  input_tokens: input,
  cached_input_tokens: input / 2,
  output_tokens: input / 10,
});
const entry = (type: string, payload: object, at = NOON): object => ({ timestamp: iso(at), type, payload });
const turn = (id?: string): object => entry("turn_context", { turn_id: id, model: "gpt" });
const count = (total: number, last?: number, at = NOON, limits?: object): object =>
  entry(
    "event_msg",
    {
      type: "token_count",
      info: { total_token_usage: tokens(total), last_token_usage: last && tokens(last) },
      rate_limits: limits,
    },
    at,
  );
const usageRecord = (total: number, own: number): object =>
  entry("token_usage_record", { usage: tokens(own), thread_token_usage: tokens(total) });

describe("Codex", () => {
  test("running totals count by their rise, however often they are repeated", async () => {
    const site = new Site();
    const saved = site.save("codex", turn("one"), count(100, 100), count(100, 100), count(300, 200));
    await site.spans();
    saved.append([turn("two"), count(300, 200), count(700)]);
    expect(await site.spans()).toEqual([
      { start: NOON, adapter: "codex", cwd: CWD, model: "gpt", input: 700, cached: 350, output: 70, costUsd: 0 },
    ]);
  });

  test("a reply's own record and its event are one, and either alone counts", async () => {
    const site = new Site();
    site.save("codex", usageRecord(100, 100), count(100, 100), count(300, 200), usageRecord(700, 400));
    expect(await site.sum("input")).toBe(700);
  });

  test("a fork counts only its own replies, whether it points at its past or copies it", async () => {
    const site = new Site();
    const past = (at: number): object[] => [turn("one"), count(100, 100, at), count(300, 200, at)];
    site.save("codex", ...past(NOON));
    site.save("codex", ...past(NOON + DAY), turn("two"), count(700, 400, NOON + DAY));
    site.save("codex", turn("three"), count(300, 200, NOON + DAY), count(700, 400, NOON + DAY));
    const answer = entry("response_item", { type: "message", role: "assistant", content: [] });
    site.save("codex", turn("four"), answer, count(700, 400, NOON + DAY));
    expect(await site.spans()).toMatchObject([
      { start: NOON, input: 300 },
      { start: NOON + DAY, input: 1200 },
    ]);
  });

  test("a subagent counts, though it is not listed and its totals equal another's", async () => {
    const site = new Site();
    const saved = site.save("codex", count(100, 100));
    const header = entry("session_meta", { id: "kid", cwd: CWD, source: { subagent: {} } });
    site.write(join(dirname(saved.path), "rollout-2026-03-10T12-00-00-kid.jsonl"), header, turn(), count(100, 100));
    expect((await site.spans()).map(({ cwd, input }) => [cwd, input])).toEqual([
      [CWD, 100],
      [CWD, 100],
    ]);
  });

  test("the newest figure of the plan is reported, and not that of a single model", async () => {
    const site = new Site();
    const week = (used: number): object => ({ used_percent: used, window_minutes: 10_080, resets_in_seconds: 60 });
    const { id } = site.save(
      "codex",
      count(100, 100, NOON, { primary: week(1) }),
      count(100, 100, NOON + 1, { limit_id: "codex", primary: week(2), secondary: null }),
      count(100, 100, NOON + 2, { limit_id: "codex_small", primary: week(3) }),
      count(100, 100, NOON + 3, { primary: null }),
    );
    await site.spans();
    const figure = { at: NOON + 1, windows: [{ minutes: 10_080, usedPercent: 2, resetsAt: NOON + 60_001 }] };
    expect(site.reports).toContainEqual({ type: "limits", limits: [{ adapter: "codex", conversationId: id, figure }] });
  });
});

test("Gemini CLI: a message counts once, when it is rewritten, in an older document, and of a subagent", async () => {
  const site = new Site();
  const counts = { input: 100, cached: 40, tool: 1, output: 10, thoughts: 5 };
  const message = (id: string): object => ({
    id,
    timestamp: iso(NOON),
    type: "gemini",
    content: "Hi",
    model: "pro",
    tokens: counts,
  });
  const again = { $set: { messages: [message("a"), message("b")] } };
  const saved = site.save("gemini", { ...message("a"), tokens: null }, message("a"), again, { $rewindTo: "a" });
  const document = {
    sessionId: saved.id,
    messages: [{ id: "p", type: "user", content: "Go" }, message("a"), message("c")],
  };
  fs.writeFileSync(saved.path.replace(/l$/, ""), JSON.stringify(document, null, 2));
  site.write(join(dirname(saved.path), saved.id, "kid.jsonl"), message("d"));
  expect(await site.spans()).toEqual([
    { start: NOON, adapter: "gemini", cwd: CWD, model: "pro", input: 404, cached: 160, output: 60, costUsd: 0 },
  ]);
});

test("a day is that of the time zone, also where that is off the hour or the clocks change", () => {
  const datesOf = (timeZone: string, ...times: string[]): [string, number][] => {
    const span = { adapter: "a", cwd: CWD, model: null, input: 1, cached: 0, output: 0, costUsd: 0 };
    const days = new Days(3, timeZone, NOON);
    const spans = times.map((time) => ({ ...span, start: Date.parse(`2026-03-${time}Z`) }));
    const read = spans.filter(({ start }) => start >= days.earliest);
    return days
      .sum(read, (path) => ({ path, name: "shop" }))
      .map(({ date, totalTokens }) => [date.slice(-2), totalTokens]);
  };
  expect(datesOf("Asia/Kathmandu", "07T18:00", "07T18:15", "08T18:00", "08T18:15")).toEqual([
    ["08", 2],
    ["09", 1],
  ]);
  expect(datesOf("America/New_York", "08T04:45", "08T05:00", "09T03:45", "09T04:00")).toEqual([
    ["08", 2],
    ["09", 1],
  ]);
  expect(datesOf("Pacific/Kiritimati", "08T09:45", "08T10:00")).toEqual([["09", 1]]);
});

test("one conversation can be left out of a folder's count", async () => {
  const site = new Site();
  site.save("claude", reply("work", 5));
  const reviewer = site.save("claude", reply("review", 70));
  expect(await site.spans()).toMatchObject([{ output: 75 }]);
  expect(await site.spans([reviewer.id])).toMatchObject([{ output: 5 }]);
});
