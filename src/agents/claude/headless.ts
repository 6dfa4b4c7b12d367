import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { ToolItem } from "../../protocol/item.ts";
import type { Launch } from "../adapter.ts";
import { contentText } from "../conversation/content.ts";
import type { JsonRecord } from "../conversation/format.ts";
import {
  isRecord,
  listOf,
  maybe,
  maybeBoolean,
  maybeNumber,
  maybeString,
  parse,
  stringField,
} from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import type { HeadlessEvent, HeadlessSupport } from "../headless.ts";
import { modelFailure, untrustedFolder } from "../shared/failures.ts";
import { nativeSchema } from "../shared/output-schema.ts";
import { prepareClaude } from "./launch.ts";
import { limitsInOutput } from "./limits.ts";
import { transcriptPath } from "./paths.ts";
import { toolOutput } from "./reader-text.ts";
import { TokenCounts } from "./records.ts";
import { describeClaudeTool } from "./tools.ts";
import { isTrusted } from "./trust.ts";

const COUNTS = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"] as const;
const Result = z.object({
  subtype: maybeString,
  is_error: maybeBoolean,
  result: maybeString,
  errors: maybe(listOf(z.string())),
  api_error_status: maybeNumber,
  terminal_reason: maybeString,
  startup_failure_reason: maybeString,
  /** `total_cost_usd` has the earlier turns too. */
  model_usage_since_last_result: maybe(z.record(z.string(), z.object({ costUSD: z.number() }))),
  permission_denials: maybe(
    listOf(z.object({ tool_name: z.string(), tool_use_id: z.string(), tool_input: z.unknown() })),
  ),
  usage: maybe(TokenCounts),
});

export const claudeHeadless: HeadlessSupport = {
  async prepare(launch, schema) {
    // With no terminal Claude does not ask, and runs the folder's hooks and MCP servers all the same.
    if (!launch.trust && !isTrusted(launch)) throw untrustedFolder("Claude Code", launch.cwd);
    const plan = await prepareClaude(launch, false);
    const output = ["--output-format", "stream-json", "--verbose", "--include-partial-messages"];
    const args = ["--print", ...output];
    const native = nativeSchema(schema, { isClosed: false });
    if (!native) return { ...plan, args: [...args, ...plan.args] };
    fs.writeFileSync(schemaPath(launch), native, { mode: 0o600 });
    // Claude would try five times by itself. The run tries once more, as with every agent.
    const env = { ...plan.env, MAX_STRUCTURED_OUTPUT_RETRIES: "1" };
    return { ...plan, env, args: [...args, "--json-schema", native, ...plan.args] };
  },

  createReader(launch) {
    const reader = new ClaudeOutput(fs.existsSync(schemaPath(launch)));
    return (record) => reader.read(record);
  },

  findFile({ env, cwd }, conversationId) {
    const path = transcriptPath(env, cwd, conversationId);
    return fs.existsSync(path) ? path : undefined;
  },
};

/** This file also tells the reader that the run has a schema, even under a later daemon. */
function schemaPath({ folder }: Launch): string {
  return join(folder, "schema.json");
}

class ClaudeOutput {
  readonly #calls = new Map<string, ToolItem>();
  readonly #denied = new Set<string>();
  readonly #hasSchema: boolean;
  /** What the model last gave to Claude's tool for structured output, as JSON. */
  #answer: string | undefined;
  /** The sum over the model's replies. After a refused answer, the result leaves the last of them out. */
  readonly #streamed = {
    input_tokens: 0,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 0,
    output_tokens: 0,
  };
  #reply: Partial<Record<(typeof COUNTS)[number], number>> | undefined;

  constructor(hasSchema: boolean) {
    this.#hasSchema = hasSchema;
  }

  read(record: JsonRecord): HeadlessEvent[] {
    // A subagent's work shows as the one call that started it.
    if (record.parent_tool_use_id) return [];
    const blocks = listField(record.message, "content").filter(isRecord);
    switch (record.type) {
      case "system":
        return this.#readSystem(record);
      case "stream_event": {
        if (isRecord(record.event)) this.#count(record.event);
        const delta = isRecord(record.event) ? stringField(record.event.delta, "text") : undefined;
        return delta ? [{ type: "text", delta }] : [];
      }
      case "assistant":
        // Claude words a failure as a reply, and then as the result.
        return record.error ? [] : blocks.flatMap((block) => this.#readBlock(block));
      case "user":
        return blocks.flatMap((block) => this.#readToolResult(block));
      case "rate_limit_event": {
        const figure = limitsInOutput(record);
        return figure ? [{ type: "limits", figure }] : [];
      }
      case "result":
        return this.#readResult(parse(Result, record) ?? {});
      default:
        return [];
    }
  }

  /** A reply states its counts at its start, and again at its end for those that have grown. */
  #count({ type, message, usage }: JsonRecord): void {
    if (type === "message_start") this.#reply = undefined;
    const counts = parse(TokenCounts, isRecord(message) ? message.usage : usage);
    if (!counts) return;
    const reply = { ...this.#reply };
    for (const key of COUNTS) {
      const before = reply[key] ?? 0;
      reply[key] = Math.max(before, counts[key] ?? 0);
      this.#streamed[key] += reply[key] - before;
    }
    this.#reply = reply;
  }

  #readSystem(record: JsonRecord): HeadlessEvent[] {
    const [id, model] = [stringField(record, "session_id"), stringField(record, "model")];
    if (record.subtype === "init" && id && model)
      return [
        { type: "conversation", id },
        { type: "model", model },
      ];
    if (record.subtype === "permission_denied") this.#denied.add(stringField(record, "tool_use_id") ?? "");
    if (record.subtype !== "api_retry") return [];
    const cause = [record.error_status, record.error].filter(
      (part) => typeof part === "string" || typeof part === "number",
    );
    return [{ type: "retry", text: cause.join(" ") }];
  }

  #readBlock(block: JsonRecord): HeadlessEvent[] {
    const [text, id, name] = ["text", "id", "name"].map((field) => stringField(block, field));
    if (block.type === "text" && text) return [{ type: "message", text }];
    if (block.type !== "tool_use" || !id || !name) return [];
    if (this.#hasSchema && name === "StructuredOutput") {
      this.#answer = JSON.stringify(block.input);
      return [];
    }
    return this.#put({ ...describeClaudeTool(name, block.input), id, kind: "tool", status: "running" });
  }

  #readToolResult(block: JsonRecord): HeadlessEvent[] {
    const call = this.#calls.get(stringField(block, "tool_use_id") ?? "");
    if (!call) return [];
    const status = this.#denied.has(call.id) ? "denied" : block.is_error ? "failed" : "done";
    return this.#put({ ...call, status, output: toolOutput(contentText(block.content)) });
  }

  /** Neither `subtype` nor the exit status tells a failure from a success. */
  #readResult(result: Partial<z.infer<typeof Result>>): HeadlessEvent[] {
    const cause = result.result || result.errors?.join(" ") || result.terminal_reason || "";
    if (result.startup_failure_reason === "resume_target_not_found")
      return [{ type: "failed", code: "not_found", cause }];
    if (result.api_error_status === 401) return [{ type: "failed", code: "not_signed_in", cause }];
    if (result.terminal_reason === "api_error") return [{ type: "failed", ...modelFailure(cause) }];
    // The run checks the answer itself, and says what is wrong with it.
    const isRefused = this.#hasSchema && result.subtype === "error_max_structured_output_retries";
    if ((result.is_error && !isRefused) || result.terminal_reason?.startsWith("aborted"))
      return [{ type: "failed", code: "agent_failed", cause }];

    // Those of subagents and hooks are named only here.
    const denials = (result.permission_denials ?? []).filter(({ tool_use_id: id }) => !this.#denied.has(id));
    const denied = denials.flatMap(({ tool_name: name, tool_use_id: id, tool_input: input }) =>
      this.#put({ ...describeClaudeTool(name, input), ...this.#calls.get(id), id, kind: "tool", status: "denied" }),
    );
    const {
      input_tokens = 0,
      cache_creation_input_tokens = 0,
      cache_read_input_tokens = 0,
      output_tokens,
    } = (isRefused ? this.#streamed : result.usage) ?? {};
    const models = result.model_usage_since_last_result;
    const usage = {
      inputTokens: input_tokens + cache_creation_input_tokens + cache_read_input_tokens,
      cachedInputTokens: cache_read_input_tokens,
      outputTokens: output_tokens,
      costUsd: models && Object.values(models).reduce((sum, { costUSD }) => sum + costUSD, 0),
    };
    const answer = this.#answer === undefined ? [] : [{ type: "message", text: this.#answer } as const];
    return [...denied, ...answer, { type: "done", usage }];
  }

  #put(item: ToolItem): HeadlessEvent[] {
    this.#calls.set(item.id, item);
    return [{ type: "tool", item }];
  }
}
