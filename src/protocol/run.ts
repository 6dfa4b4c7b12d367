import { z } from "zod";
import type { ErrorCode } from "./errors.ts";
import type { ToolItem } from "./item.ts";
import { ClientId, MessageText, StartBody } from "./session.ts";
import { ToolInfo } from "./tools.ts";
import type { Outcome } from "./turn.ts";

const WEEK_SECONDS = 7 * 24 * 3600;
/** With the prefix that an agent puts before it, a name must fit in 64 characters, and in a script. */
const ToolName = z
  .string()
  .regex(/^[A-Za-z]\w{0,47}$/, "must be up to 48 letters, digits and underscores, a letter first");

export const JsonSchema = z.record(z.string(), z.unknown());
export type JsonSchema = z.infer<typeof JsonSchema>;

export const RunBody = StartBody.extend({
  id: ClientId.describe("Chosen by the caller; while the run lasts, the same id again joins it"),
  prompt: MessageText,
  resume: z.string().min(1).optional().describe("Go on with this session or conversation; the start of its id will do"),
  continue: z.boolean().optional().describe("Go on with this folder's last conversation"),
  name: z
    .string()
    .min(1)
    .max(200)
    .optional()
    .describe("Go on with this folder's conversation of that name, or begin it"),
  force: z.boolean().optional().describe("Go on although the conversation may be open elsewhere"),
  timeoutSeconds: z.number().positive().max(WEEK_SECONDS).optional(),
  tools: z
    .array(ToolInfo.extend({ name: ToolName }))
    .optional()
    .describe("Host tools, whose calls come as frames"),
  schema: JsonSchema.optional().describe(
    "A JSON Schema, draft 7 to 2020-12. The result then has `data` that matches it",
  ),
  checksData: z
    .boolean()
    .optional()
    .describe("With `schema`: the caller validates. It answers a call of `$check`, with an error if `data` is wrong"),
  rejoin: z
    .object({ sessionId: z.string(), seen: z.int().min(0).describe("How many events the caller has") })
    .optional()
    .describe("After a lost connection: never start the turn again"),
});
export type RunBody = z.infer<typeof RunBody>;

/** Of this turn alone. A turn in a live session has only `contextTokens`. */
export interface RunUsage {
  /** Cached ones included. */
  inputTokens?: number;
  cachedInputTokens?: number;
  outputTokens?: number;
  /** Where the agent reports it. */
  costUsd?: number;
  /** Tokens in the model's context after its last reply. */
  contextTokens?: number;
}

export interface RunResult {
  sessionId: string;
  conversationId: string | null;
  adapter: string;
  /** Missing for the agent's default account. */
  account?: string;
  model: string | null;
  /** How the turn ended. Missing if it never began. */
  outcome?: Outcome;
  /** The turn's last message. */
  text: string;
  /** The validated answer of a run with a schema. Usage and tool calls then cover both tries, if there were two. */
  data?: unknown;
  /** In order, each with its result. */
  toolCalls: ToolItem[];
  /** Those of `toolCalls` that did not run for lack of approval. */
  deniedTools: ToolItem[];
  usage: RunUsage;
}

/** With as much of the result as there is. */
export interface RunFailure extends Partial<RunResult> {
  code: ErrorCode;
  /** The cause and the fix. */
  error: string;
}

/** The same for every agent. Messages do not overlap, and each that starts also ends. */
export type RunProgress =
  /** `live`: the turn went into a running session. */
  | { type: "start"; sessionId: string; adapter: string; live: boolean; announcement?: string }
  | { type: "message_start"; id: string }
  | { type: "text_delta"; id: string; text: string }
  | { type: "message_end"; id: string; text: string }
  | { type: "tool_start"; tool: ToolItem }
  | { type: "tool_end"; tool: ToolItem }
  /** Why nothing happens: a model call or an answer is tried again, or a request waits for an answer. */
  | { type: "notice"; text: string };

export type RunEnd = ({ type: "result" } & RunResult) | ({ type: "error" } & RunFailure);
export type RunEvent = RunProgress | RunEnd;

export type HostFrame =
  | { type: "call"; callId: string; name: string; input: Record<string, unknown> }
  | { type: "call_cancelled"; callId: string };

/** One line of the reply to `POST /api/runs`. The last is a `RunEnd`. */
export type RunFrame = RunEvent | HostFrame;
