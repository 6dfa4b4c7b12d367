import { z } from "zod";
import { isRecord, listOf, maybe, maybeBoolean, maybeNumber, maybeString } from "../conversation/lenient.ts";

const FileChange = z.object({
  path: z.string(),
  kind: z.object({ type: z.string(), move_path: maybeString }),
  /** Hunks for an update; the file's content when it is added or deleted. */
  diff: maybeString,
});
export type FileChange = z.infer<typeof FileChange>;

/** The protocol has a list of changes, the rollout a map by path. */
const FileChanges = z.preprocess(
  (value) =>
    isRecord(value)
      ? Object.entries(value).map(
          ([path, kind]) => isRecord(kind) && { path, kind, diff: kind.unified_diff ?? kind.content },
        )
      : value,
  listOf(FileChange),
);

/** A tool item as the app-server sends it (camelCase) or as the rollout keeps it (snake_case). */
export const ToolRecord = z.object({
  type: z.string(),
  id: z.string(),
  status: maybeString,
  source: maybeString,
  command: maybe(z.union([z.string(), z.array(z.string())])),
  aggregatedOutput: maybeString,
  aggregated_output: maybeString,
  changes: maybe(FileChanges),
  server: maybeString,
  tool: maybeString,
  arguments: z.unknown().optional(),
  result: maybe(z.object({ content: z.unknown().optional(), isError: maybeBoolean })),
  error: maybe(z.object({ message: maybeString })),
  contentItems: z.unknown().optional(),
  content_items: z.unknown().optional(),
  success: maybeBoolean,
  query: maybeString,
  action: z.unknown().optional(),
  path: maybeString,
  prompt: maybeString,
  kind: maybeString,
  agentPath: maybeString,
  agent_path: maybeString,
});
export type ToolRecord = z.infer<typeof ToolRecord>;

export const TokenCount = z.object({
  last_token_usage: maybe(z.object({ total_tokens: maybeNumber })),
  model_context_window: maybeNumber,
});

export const SessionMeta = z.object({
  payload: z.object({
    history_base: maybe(z.object({ thread_id: z.string(), end_byte_offset: z.number().int().nonnegative() })),
  }),
});

/** The JSON in which some versions wrap a command's output. */
export const CommandOutput = z.object({
  output: z.string(),
  exit_code: maybeNumber,
  metadata: maybe(z.object({ exit_code: maybeNumber })),
});
export type CommandOutput = z.infer<typeof CommandOutput>;
