import { z } from "zod";
import type { JsonRecord } from "../conversation/format.ts";
import {
  Count,
  isRecord,
  maybe,
  maybeBoolean,
  maybeString,
  parse,
  stringField,
  timeOf,
} from "../conversation/lenient.ts";
import type { Spent, TokenFormat, TokenReader } from "../conversation/tokens.ts";
import type { LimitFigure } from "../facets.ts";
import { limitsIn } from "./limits.ts";

/** A record's types are named within this. */
const TYPE_BYTES = 400;
const WANTED = /"(?:token_count|token_usage_record|turn_context|session_meta)"/;
const FROM_MODEL = /"(?:assistant|reasoning|\w+_call)"/;

const Tokens = z.object({ input_tokens: Count, cached_input_tokens: Count, output_tokens: Count });
type Tokens = z.infer<typeof Tokens>;
const Info = z.object({ total_token_usage: Tokens, last_token_usage: maybe(Tokens) });
const UsageRecord = z.object({ usage: Tokens, thread_token_usage: Tokens, turn_id: maybeString, model: maybeString });

const Memory = z.object({
  cwd: maybeString,
  model: maybeString,
  /** The turn, or in older versions the thread. A copy of a reply is under the same one. */
  scope: maybeString,
  /** The running total of the last `token_count`. */
  total: maybe(Tokens),
  hasReply: maybeBoolean,
  /** The next rise of the total is that of a reply which had a record of its own. */
  isRecorded: maybeBoolean,
});
type Memory = z.infer<typeof Memory>;

export const codexTokens: TokenFormat = {
  createReader: (memory) => new CodexTokens(parse(Memory, memory) ?? Memory.parse({})),
};

/**
 * Newer versions save a `token_usage_record` for each reply. All save `token_count` events with the thread's running
 * total, and repeat them. A fork goes on from its parent's total, and in older versions copies its events.
 */
class CodexTokens implements TokenReader {
  readonly memory: Memory;
  limits: LimitFigure | undefined;

  constructor(memory: Memory) {
    this.memory = memory;
  }

  get cwd(): string | undefined {
    return this.memory.cwd;
  }

  wants(line: Buffer): boolean {
    const head = line.toString("latin1", 0, TYPE_BYTES);
    return WANTED.test(head) || (!this.memory.hasReply && FROM_MODEL.test(head));
  }

  read({ type, payload, timestamp }: JsonRecord): Spent[] {
    const { memory } = this;
    const at = timeOf(timestamp);
    if (!isRecord(payload) || at === undefined) return [];
    if (type === "session_meta" || type === "turn_context") {
      // In a copy, the header of the original comes last.
      memory.scope = stringField(payload, "turn_id", "id") ?? memory.scope;
      memory.model = stringField(payload, "model") ?? memory.model;
      memory.cwd ??= stringField(payload, "cwd");
    }
    if (type === "response_item") memory.hasReply ||= FROM_MODEL.test(JSON.stringify(payload.role ?? payload.type));
    if (type === "token_usage_record") return this.#readRecord(payload, at);
    return payload.type === "token_count" ? this.#readCount(payload, at) : [];
  }

  #readRecord(payload: JsonRecord, at: number): Spent[] {
    const { memory } = this;
    const record = parse(UsageRecord, payload);
    if (!record) return [];
    memory.isRecorded = true;
    const { usage, thread_token_usage: total, turn_id: turn = memory.scope, model = memory.model } = record;
    return [spent(`${turn} ${nameOf(total)}`, at, model, usage)];
  }

  #readCount(event: JsonRecord, at: number): Spent[] {
    const { memory } = this;
    this.limits = limitsIn(event.rate_limits, at) ?? this.limits;
    const info = parse(Info, event.info);
    const { total: before, isRecorded } = memory;
    if (!info || (before && nameOf(before) === nameOf(info.total_token_usage))) return [];
    const { total_token_usage: total, last_token_usage: last = since(before, total) } = info;
    Object.assign(memory, { total, isRecorded: false });
    const isParents = !before && !memory.hasReply && nameOf(last) !== nameOf(total);
    return isRecorded || isParents ? [] : [spent(`${memory.scope} ${nameOf(total)}`, at, memory.model, last)];
  }
}

function spent(key: string, at: number, model: string | undefined, tokens: Tokens): Spent {
  const { input_tokens: input, cached_input_tokens: cached, output_tokens: output } = tokens;
  return { key, at, model, input, cached, output };
}

function nameOf({ input_tokens, cached_input_tokens, output_tokens }: Tokens): string {
  return `${input_tokens} ${cached_input_tokens} ${output_tokens}`;
}

function since(before: Tokens | undefined, total: Tokens): Tokens {
  if (!before || before.input_tokens > total.input_tokens) return total;
  return {
    input_tokens: total.input_tokens - before.input_tokens,
    cached_input_tokens: total.cached_input_tokens - before.cached_input_tokens,
    output_tokens: total.output_tokens - before.output_tokens,
  };
}
