import { dirname, join } from "node:path";
import { z } from "zod";
import type { JsonRecord } from "../conversation/format.ts";
import { Count, maybe, maybeNumber, maybeString, parse, stringField, timeOf } from "../conversation/lenient.ts";
import type { Spent, TokenFormat, TokenReader } from "../conversation/tokens.ts";
import { TokenCounts } from "./records.ts";

const MARKERS = [Buffer.from('"usage"'), Buffer.from('"cost-state"')];
const SUBAGENT = /^agent-.+\.jsonl$/;
const FOLDER = /^[^.]+$/;
/** Costs are kept by the quarter of an hour, since every time zone's days begin on one. */
const QUARTER_HOUR_MS = 15 * 60_000;

const Reply = z.object({
  message: z.object({ id: maybeString, model: maybeString, usage: TokenCounts }),
  /** Only the first versions priced each reply. */
  costUSD: maybeNumber,
});
const ModelCost = z.object({
  inputTokens: Count,
  cacheCreationInputTokens: Count,
  cacheReadInputTokens: Count,
  outputTokens: Count,
  costUSD: Count,
});
/** Running totals, which a process saves as it exits, and the next one goes on from. A fork goes on from its parent's. */
const CostState = z.object({ startTime: z.number(), modelUsage: z.record(z.string(), ModelCost) });

const Memory = z.object({
  cwd: maybeString,
  /** The newest reply, whose next record may count more. */
  reply: maybe(z.object({ key: z.string(), at: z.number(), weight: z.number() })),
  /** The weight of the replies that no cost covers yet, by their quarter of an hour. */
  unpriced: z.record(z.string(), z.number()),
  hasCopies: z.boolean(),
  costs: maybe(CostState),
});
type Memory = z.infer<typeof Memory>;

export const claudeTokens: TokenFormat = {
  createReader: (memory) => new ClaudeTokens(parse(Memory, memory) ?? Memory.parse({ unpriced: {}, hasCopies: false })),
  subagents: (path) => [
    { root: join(path.replace(/\.jsonl$/, ""), "subagents"), levels: [FOLDER, FOLDER], files: SUBAGENT },
    // Before version 2.1, those of a whole project lay beside its conversations.
    { root: dirname(path), levels: [], files: SUBAGENT },
  ],
};

class ClaudeTokens implements TokenReader {
  readonly memory: Memory;

  constructor(memory: Memory) {
    this.memory = memory;
  }

  get cwd(): string | undefined {
    return this.memory.cwd;
  }

  wants(line: Buffer): boolean {
    return MARKERS.some((marker) => line.includes(marker));
  }

  read(record: JsonRecord): Spent[] {
    if (record.type === "assistant") return this.#readReply(record);
    const costs = record.type === "cost-state" ? parse(CostState, record) : undefined;
    return costs ? this.#readCosts(costs) : [];
  }

  /** A reply has a record for each of its blocks. In older versions, only the last has the whole output. */
  #readReply(record: JsonRecord): Spent[] {
    const { memory } = this;
    const [reply, at] = [parse(Reply, record), timeOf(record.timestamp)];
    const key = reply?.message.id ?? stringField(record, "uuid");
    if (!reply || !key || at === undefined) return [];
    const { model, usage } = reply.message;
    const { input_tokens: fresh = 0, output_tokens: output = 0 } = usage;
    const { cache_creation_input_tokens: written = 0, cache_read_input_tokens: cached = 0 } = usage;
    const weight = weigh(fresh, written, cached, output);
    if (weight === 0) return [];

    const isCopy =
      record.forkedFrom !== undefined || (record.requestSessionId ?? record.sessionId) !== record.sessionId;
    const added = weight - (memory.reply?.key === key ? memory.reply.weight : 0);
    const quarter = at - (at % QUARTER_HOUR_MS);
    if (isCopy) memory.hasCopies = true;
    else if (added > 0) memory.unpriced[quarter] = (memory.unpriced[quarter] ?? 0) + added;
    memory.reply = { key, at, weight };
    memory.cwd ??= stringField(record, "cwd");
    return [{ key, at, model, input: fresh + written + cached, cached, output, costUsd: reply.costUSD }];
  }

  /** What the totals have risen by is spread over the replies since the last ones, which may be of several days. */
  #readCosts(costs: z.infer<typeof CostState>): Spent[] {
    const { memory } = this;
    const { startTime, modelUsage } = costs;
    const before = memory.costs?.startTime === startTime ? memory.costs.modelUsage : undefined;
    const replies = Object.entries(memory.unpriced).filter(([at]) => Number(at) + QUARTER_HOUR_MS > startTime);
    const weight = sum(replies.map(([, one]) => one));
    // A fork's first totals hold its parent's, and do not say how much that is.
    const whole = sum(Object.values(modelUsage).map(weighTotals));
    const own = memory.hasCopies && !before && weight < whole ? weight / whole : 1;
    const shares: [at: number, share: number][] =
      weight > 0
        ? replies.map(([at, one]) => [Number(at), one / weight])
        : [[Math.max(startTime, memory.reply?.at ?? 0), 1]];
    Object.assign(memory, { costs, unpriced: {} });

    return Object.entries(modelUsage).flatMap(([name, { costUSD }]) => {
      const rise = (costUSD - (before?.[name]?.costUSD ?? 0)) * own;
      // Replies name a model without the size of its context, such as `[1m]`.
      const model = name.replace(/\[.*\]$/, "");
      const key = `cost ${startTime} ${name} ${costUSD} ${memory.reply?.key}`;
      return rise > 0 ? shares.map(([at, share]) => ({ key: `${key} ${at}`, at, model, costUsd: rise * share })) : [];
    });
  }
}

/** Weighs the four kinds of token by their relative prices. The weights only divide up a cost that Claude has reported. */
function weigh(fresh: number, written: number, cached: number, output: number): number {
  return fresh + 1.25 * written + 0.1 * cached + 5 * output;
}

function weighTotals(totals: z.infer<typeof ModelCost>): number {
  return weigh(totals.inputTokens, totals.cacheCreationInputTokens, totals.cacheReadInputTokens, totals.outputTokens);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, one) => total + one, 0);
}
