import { z } from "zod";
import type { ToolItem } from "../../protocol/item.ts";
import type { JsonRecord } from "../conversation/format.ts";
import type { Ending } from "../conversation/format.ts";
import { maybeNumber, parse, stringField } from "../conversation/lenient.ts";
import type { HeadlessEvent, HeadlessFailure, HeadlessSupport } from "../headless.ts";
import { modelFailure } from "../shared/failures.ts";
import { HOOK_VARIABLE } from "./extension.ts";
import { prepareGemini } from "./launch.ts";
import { findChatFile } from "./paths.ts";
import { blockReason, errorEnding } from "./reader-ends.ts";
import { errorText } from "./reader-text.ts";
import { REFUSED_ACCOUNT } from "./sign-in.ts";
import { describeGeminiTool } from "./tools.ts";

/** With nobody to ask, Gemini approves the model's own plan and goes on with every right. */
const NO_PLAN_APPROVAL = `[[rule]]
toolName = ["enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 999
denyMessage = "Nobody is here to approve a plan. Give it as your reply."
`;
/** A failure is known by its exit status, or by its words if the daemon did not see the process end. */
const EXITS: [status: number, words: RegExp, code: HeadlessFailure["code"]][] = [
  [41, /^.*(auth method|GEMINI_API_KEY|authenticat).*$/im, "not_signed_in"],
  [55, /^.*not running in a trusted directory/m, "untrusted_folder"],
  [42, /^Error resuming session.*$/m, "not_found"],
];
const Stats = z.object({ input_tokens: maybeNumber, output_tokens: maybeNumber, cached: maybeNumber });

export const geminiHeadless: HeadlessSupport = {
  async prepare(launch) {
    const plan = await prepareGemini(launch, [NO_PLAN_APPROVAL]);
    return {
      ...plan,
      args: ["--output-format", "stream-json", ...plan.args],
      env: { ...plan.env, [HOOK_VARIABLE]: "" },
    };
  },

  createReader() {
    const calls = new Map<string, ToolItem>();
    let hasReplied = false;
    return (record) => {
      hasReplied ||= record.role === "assistant" || record.type === "tool_use";
      const ending = endingOf(record, hasReplied);
      return [...(ending ? [{ type: "ending", ending } as const] : []), ...readRecord(record, calls)];
    };
  },

  explainExit(stderr, exitStatus) {
    const refusal = REFUSED_ACCOUNT.exec(stderr)?.[0];
    if (refusal)
      return { code: "not_signed_in", cause: refusal.replace(/^An unexpected critical error occurred:/, "") };
    const [, words, code] =
      EXITS.find(([status, text]) =>
        exitStatus === null || status === 42 ? text.test(stderr) : status === exitStatus,
      ) ?? [];
    return code && { code, cause: words?.exec(stderr)?.[0] ?? "" };
  },

  findFile: ({ env }, conversationId) => findChatFile(env, conversationId),
};

/** Gemini calls a run a success although a hook has blocked its prompt. After a reply, such a hook only makes it go on. */
function endingOf(record: JsonRecord, hasReplied: boolean): Ending | undefined {
  const blocked =
    record.type === "error" && !hasReplied ? blockReason(stringField(record, "message") ?? "") : undefined;
  if (blocked !== undefined) return { outcome: "refused", reason: blocked };
  const failure = record.type === "result" ? errorEnding(stringField(record.error, "message") ?? "") : undefined;
  return failure?.outcome === "limited" ? failure : undefined;
}

function readRecord(record: JsonRecord, calls: Map<string, ToolItem>): HeadlessEvent[] {
  const id = stringField(record, "tool_id") ?? "";
  switch (record.type) {
    case "init": {
      const conversationId = stringField(record, "session_id");
      return conversationId ? [{ type: "conversation", id: conversationId }] : [];
    }
    case "message":
      return record.role === "assistant" ? [{ type: "text", delta: stringField(record, "content") ?? "" }] : [];
    case "tool_use": {
      const call = describeGeminiTool(stringField(record, "tool_name") ?? "tool", record.parameters);
      const item: ToolItem = { ...call, id, kind: "tool", status: "running" };
      calls.set(id, item);
      return [{ type: "tool", item }];
    }
    case "tool_result": {
      const call = calls.get(id);
      const output = stringField(record.error, "message") ?? stringField(record, "output");
      return call ? [{ type: "tool", item: { ...call, status: statusOf(record, call), output } }] : [];
    }
    case "result": {
      if (record.status !== "success")
        return [{ type: "failed", ...failureOf(stringField(record.error, "message") ?? "") }];
      const { input_tokens, cached, output_tokens } = parse(Stats, record.stats) ?? {};
      return [
        { type: "done", usage: { inputTokens: input_tokens, cachedInputTokens: cached, outputTokens: output_tokens } },
      ];
    }
    default:
      return [];
  }
}

/**
 * Gemini does not offer a tool that would need approval, so a call of one counts as denied. If we do not know the tool
 * either, the model made it up. Gemini also denies a run's edits of build files, even in `yolo`.
 */
function statusOf(result: JsonRecord, { category }: ToolItem): ToolItem["status"] {
  if (result.status === "success") return "done";
  const type = stringField(result.error, "type");
  return type === "policy_violation" || (type === "tool_not_registered" && category !== "other") ? "denied" : "failed";
}

function failureOf(message: string): HeadlessFailure {
  if (!message.includes("API Error")) return { code: "agent_failed", cause: message };
  return { ...modelFailure(message), cause: errorText(message) };
}
