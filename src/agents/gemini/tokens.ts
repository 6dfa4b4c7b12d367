import { dirname } from "node:path";
import { z } from "zod";
import { Count, maybeString, parse, timeOf } from "../conversation/lenient.ts";
import type { Spent, TokenFormat } from "../conversation/tokens.ts";
import { listField } from "../conversation/tool-call.ts";

const MARKER = Buffer.from('"tokens"');

const Reply = z.object({
  id: z.string(),
  timestamp: z.string(),
  model: maybeString,
  tokens: z.object({ input: Count, cached: Count, tool: Count, output: Count, thoughts: Count }),
});

/** A reply is written again under its id as its calls go on, and keeps that id in a copy of the conversation. */
export const geminiTokens: TokenFormat = {
  createReader: () => ({
    memory: null,
    wants: (line) => line.includes(MARKER),
    read: (record) => [record, ...listField(record.$set ?? record, "messages")].flatMap(spentOn),
  }),
  // Each has its file in a folder that is named after its parent, which may be a subagent too.
  subagents: (path) => [{ root: dirname(path), levels: [/^[^.]+$/], files: /^(?!session-).+\.jsonl$/ }],
};

function spentOn(message: unknown): Spent[] {
  const reply = parse(Reply, message);
  const at = timeOf(reply?.timestamp);
  if (!reply || at === undefined) return [];
  const { input, cached, tool, output, thoughts } = reply.tokens;
  return [{ key: reply.id, at, model: reply.model, input: input + tool, cached, output: output + thoughts }];
}
