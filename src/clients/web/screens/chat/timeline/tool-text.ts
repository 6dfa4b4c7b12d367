// Reads the shapes that a tool's input and output commonly have. Text of any other shape is shown as it is.
import type { ToolCall } from "../../../../../protocol/item.ts";
import { oneLine } from "../../../../../protocol/text.ts";

export interface TodoStep {
  text: string;
  state: "done" | "doing" | "open";
}

export function todoSteps({ category, input, summary }: ToolCall): TodoStep[] | undefined {
  if (category !== "todo" || !input || !/^\[[x ]\] /.test(input)) return undefined;
  return input.split(/\n(?=\[[x ]\] )/).map((line) => {
    const text = line.slice(4);
    return { text, state: line[1] === "x" ? "done" : oneLine(text, 200) === summary ? "doing" : "open" };
  });
}

/** The names and values of arguments that are a JSON object. */
export function argumentsOf(input: string | undefined): [string, unknown][] | undefined {
  const value = input?.startsWith("{") ? parse(input) : undefined;
  return value ? Object.entries(value) : undefined;
}

export function argumentText(value: unknown): string {
  if (typeof value === "string") return value;
  const line = JSON.stringify(value);
  return line.length <= 40 ? line : JSON.stringify(value, null, 1);
}

/** Output that is JSON, indented. Its text is kept, since parsing would round large numbers. */
export function indentJson(text: string): string | undefined {
  if (!/^[[{]/.test(text) || text.length > 100_000 || !parse(text)) return undefined;
  if (text.includes("\n")) return text;
  let depth = 0;
  const newLine = (): string => `\n${"  ".repeat(Math.min(depth, 20))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\[\s*\]|\{\s*\}|[[\]{},:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (token === "{" || token === "[" || token === ",") return token + newLine();
    if (token === "}" || token === "]") return newLine() + token;
    return token === ":" ? ": " : token.trim();
  });
}

function parse(text: string): object | undefined {
  try {
    return JSON.parse(text) as object;
  } catch {
    return undefined;
  }
}

const LINE_NUMBER = /^ *(\d+)(?:[\t→]|$)/;

/** Splits the line numbers off a file's text, if every line has one. */
export function withoutLineNumbers(output: string): { text: string; firstLine?: number } {
  const lines = output.split("\n");
  const firstLine = Number(/^ *(\d+)[\t→]/.exec(output)?.[1]);
  const numbered = lines.every((line, index) => Number(LINE_NUMBER.exec(line)?.[1]) === firstLine + index);
  if (!numbered) return { text: output };
  return { text: lines.map((line) => line.replace(LINE_NUMBER, "")).join("\n"), firstLine };
}

const PART_CHARS = 4000;

export interface TextPart {
  text: string;
  /** How many whole lines come before it. */
  line: number;
}

/** Cuts a long text into parts that are quick to draw: at line ends, where it has any. */
export function textParts(text: string): TextPart[] {
  const parts: TextPart[] = [];
  let line = 0;
  for (let start = 0; start < text.length;) {
    const piece = text.slice(start, start + PART_CHARS).replace(/(?<=[^])[\ud800-\udbff]$/, "");
    const end = start + piece.length < text.length ? piece.lastIndexOf("\n") : -1;
    const part = end < 0 ? piece : piece.slice(0, end);
    parts.push({ text: part, line });
    line += part.split("\n").length - (end < 0 ? 1 : 0);
    start += part.length + (end < 0 ? 0 : 1);
  }
  return parts;
}
