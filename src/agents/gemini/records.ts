import { z } from "zod";
import { listOf, maybe, maybeBoolean, maybeNumber, maybeString } from "../conversation/lenient.ts";

const Part = z.preprocess(
  (value) => (typeof value === "string" ? { text: value } : value),
  z.object({
    text: maybeString,
    thought: maybeBoolean,
    inlineData: maybe(z.object({ mimeType: maybeString, data: maybeString })),
    functionResponse: maybe(
      z.object({
        response: maybe(z.object({ output: maybeString, error: maybeString })),
        parts: z.unknown().optional(),
      }),
    ),
  }),
);
export type Part = z.infer<typeof Part>;

const Parts = maybe(z.preprocess((value) => (Array.isArray(value) ? value : [value]), listOf(Part)));

const SavedCall = z.object({
  id: z.string(),
  name: z.string(),
  args: z.unknown().optional(),
  status: maybeString,
  result: Parts,
  resultDisplay: z.unknown().optional(),
  agentId: maybeString,
});
export type SavedCall = z.infer<typeof SavedCall>;

export const Message = z.object({
  id: z.string(),
  type: z.string(),
  content: Parts,
  /** What the user typed, where the model was sent something else. */
  displayContent: Parts,
  thoughts: maybe(listOf(z.object({ subject: maybeString, description: maybeString }))),
  toolCalls: maybe(listOf(SavedCall)),
  tokens: maybe(z.object({ input: maybeNumber, output: maybeNumber })),
  model: maybeString,
});
export type Message = z.infer<typeof Message>;
