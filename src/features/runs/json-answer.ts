import { messageOf } from "../../protocol/errors.ts";
import type { JsonSchema } from "../../protocol/run.ts";
import { oneLine } from "../../protocol/text.ts";
import { addToNote } from "../../protocol/upload-rules.ts";

export type Answer = { data: unknown } | { fault: string };

const CODE_BLOCK = /^ *```.*\n([^]*?)\n *```[ \r]*$/gm;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/**
 * Every agent is asked in words too, since a live session or another provider has no structured output. As a note, the
 * request stays out of the title, the chat and the search.
 */
export function askForJson(prompt: string, schema: JsonSchema): string {
  // A note would change its own tag inside the schema. In JSON, the escape means the same character.
  const json = withoutMentions(JSON.stringify(schema)).replace(/<(?=\/?codetap-note)/g, "\\u003c");
  return addToNote(
    prompt,
    `Give your final answer as JSON that matches the JSON Schema below. Use your tool for structured output if you have one. Otherwise your last message must be that JSON and nothing else.\n${json}\n`,
  );
}

/** It quotes the answer, since in a live session somebody else's turn may have come between. */
export function askAgain(text: string, fault: string, schema: JsonSchema): string {
  const prompt = `Your answer ${JSON.stringify(oneLine(text, 200))} was refused: ${oneLine(fault, 2000)}. Correct it, and do not repeat work that is done.`;
  return askForJson(withoutMentions(prompt), schema);
}

/** The JSON is the whole reply, or its only code block. To search prose for it would be to guess. */
export function readAnswer(text: string): Answer {
  const blocks = [...text.matchAll(CODE_BLOCK)];
  const json = ((blocks.length === 1 && blocks[0]?.[1]) || text).trim();
  if (!json) return { fault: "it is empty" };
  try {
    const data: unknown = JSON.parse(json);
    const rounded = json.match(STRING_OR_NUMBER)?.find(isRounded);
    return rounded ? { fault: `the number ${rounded} is too large to be passed on exactly` } : { data };
  } catch (error) {
    return { fault: `it is not JSON (${messageOf(error)})` };
  }
}

function isRounded(token: string): boolean {
  if (token.startsWith('"')) return false;
  return !Number.isFinite(Number(token)) || (/^-?\d{16,}$/.test(token) && String(Number(token)) !== token);
}

/** An agent reads `@name` as a file to attach. Inside JSON, the escape means the same character. */
function withoutMentions(json: string): string {
  return json.replaceAll("@", "\\u0040");
}
