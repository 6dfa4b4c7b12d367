import { z } from "zod";
import { listOf, maybe, maybeBoolean, maybeNumber, maybeString } from "../conversation/lenient.ts";

/** The types of record that the user never saw. */
export const BOOKKEEPING = new RegExp(
  `^(?:${[
    "(?:agent|api-request|file-history)(?:-.+)?|(?:permission-)?mode|last-prompt|queue-operation|progress|tag|pr-link",
    "cost-state|call-started|declined-call|tools-used|atis-latch|worktree-state|content-replacement",
  ].join("|")})$`,
);

const Block = z.object({
  type: z.string(),
  text: maybeString,
  thinking: maybeString,
  id: maybeString,
  name: maybeString,
  input: z.unknown().optional(),
  tool_use_id: maybeString,
  content: z.unknown().optional(),
  is_error: maybeBoolean,
  source: z.unknown().optional(),
});
export type Block = z.infer<typeof Block>;

const Content = z.preprocess(
  (value) => (typeof value === "string" ? [{ type: "text", text: value }] : value),
  listOf(Block),
);
const Origin = maybe(z.object({ kind: z.string() }));

export const UserRecord = z.object({
  message: z.object({ content: Content }),
  origin: Origin,
  isMeta: maybeBoolean,
  isCompactSummary: maybeBoolean,
  repeatsCompactSummary: maybeBoolean,
  toolDenialKind: maybeString,
  toolUseResult: z.unknown().optional(),
  turnPosition: maybe(z.object({ turnIndex: maybeNumber })),
});
export type UserRecord = z.infer<typeof UserRecord>;

export const TokenCounts = z.object({
  input_tokens: maybeNumber,
  cache_creation_input_tokens: maybeNumber,
  cache_read_input_tokens: maybeNumber,
  output_tokens: maybeNumber,
});

export const AssistantRecord = z.object({
  message: z.object({
    content: Content,
    model: maybeString,
    usage: maybe(TokenCounts),
    stop_reason: maybeString,
  }),
  isAbortedMidStream: maybeBoolean,
  isApiErrorMessage: maybeBoolean,
  error: maybeString,
  apiError: maybeString,
  quotaLimits: maybe(z.object({ status: maybeString, resetsAt: maybeNumber })),
});
export type AssistantRecord = z.infer<typeof AssistantRecord>;

export const QueuedCommand = z.object({ prompt: Content, origin: Origin, isMeta: maybeBoolean });

export const ToolUseResult = z.object({
  interrupted: maybeBoolean,
  isAsync: maybeBoolean,
  structuredPatch: maybe(
    z.array(
      z.object({
        oldStart: z.number(),
        oldLines: z.number(),
        newStart: z.number(),
        newLines: z.number(),
        lines: z.array(z.string()),
      }),
    ),
  ),
});
