import { styleText } from "node:util";
import type { Command } from "commander";
import { CodeTapError } from "../../protocol/errors.ts";
import type { AdapterInfo } from "../../protocol/machine.ts";
import { plainText } from "../../protocol/text.ts";
import type { Api } from "../api/api.ts";

const env = process.env;
const COLOURED = env.FORCE_COLOR
  ? env.FORCE_COLOR !== "0"
  : process.stdout.isTTY && !env.NO_COLOR && env.TERM !== "dumb";

/** Colours and combining marks. */
const NO_WIDTH = /\x1b\[[\d;]*m|\p{M}/gu;
const WIDE = /[\u2e80-\ua4cf\uac00-\ud7a3\uff00-\uff60\p{Emoji_Presentation}]/gu;

/** The command line is wrong, as against a command that failed. */
export class UsageError extends Error {}

/** Only the daemon knows the adapters, modes and options, so it finds some of the mistakes in a command line. */
function isWrongUsage(error: unknown): boolean {
  if (error instanceof CodeTapError) return error.code === "bad_request" || error.code === "unknown_adapter";
  return error instanceof UsageError;
}

export function exitStatusOf(error: unknown): number {
  if (error instanceof CodeTapError && error.code === "invalid_output") return 3;
  return isWrongUsage(error) ? 2 : 1;
}

export function wantsJson(command: Command): boolean {
  return command.optsWithGlobals<{ json?: boolean }>().json === true;
}

/** Prints `value` with `--json`, else the text. Agents' and users' words must have been through `plainText`. */
export async function report(command: Command, value: unknown, text: () => string | Promise<string>): Promise<void> {
  const output = wantsJson(command) ? toJson(value) : await text();
  if (output) process.stdout.write(`${output}\n`);
}

export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function style(format: "bold" | "dim" | "red" | "green" | "yellow", text: string): string {
  return COLOURED ? styleText(format, text, { validateStream: false }) : text;
}

export function inAgentColour({ look }: Pick<AdapterInfo, "look">, text: string): string {
  const rgb = look.color.match(/[0-9a-f]{2}/gi)?.map((hex) => Number.parseInt(hex, 16));
  return COLOURED ? `\x1b[38;2;${rgb?.join(";")}m${text}\x1b[39m` : text;
}

/** Gives each adapter's id in its colour. */
export async function agentLabels(api: Api): Promise<(id: string) => string> {
  const adapters = COLOURED ? await api.looks() : [];
  return (id) => {
    const adapter = adapters.find((other) => other.id === id);
    return adapter ? inAgentColour(adapter, `${adapter.look.mark} ${id}`) : id;
  };
}

/** The columns that a text takes. */
export function width(text = ""): number {
  return text.replace(NO_WIDTH, "").replace(WIDE, "..").length;
}

export function table(rows: string[][]): string {
  const pad = (cell: string, column: number): string =>
    cell + " ".repeat(Math.max(...rows.map((row) => width(row[column]))) - width(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

export function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}

/** Breaks prose between words, to leave `margin` columns of a usual terminal free. */
export function wrap(text: string, margin = 0): string {
  const most = Math.max(20, Math.min(process.stdout.columns || 80, 100) - margin - 1);
  // A command in backticks stays on one line, to be copied.
  const lines: string[] = [];
  for (const word of text.match(/(?:`[^`]*`|\S)+/g) ?? []) {
    const joined = `${lines.at(-1)} ${word}`;
    if (lines.length > 0 && joined.length <= most) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines.join("\n");
}

export function age(time: number): string {
  const seconds = Math.max(0, (Date.now() - time) / 1000);
  const [size, unit] = (
    [
      [86_400, "d"],
      [3600, "h"],
      [60, "m"],
    ] as const
  ).find(([limit]) => seconds >= limit) ?? [1, "s"];
  return `${Math.floor(seconds / size)}${unit}`;
}

export function shortId(id: string): string {
  return plainText(id.slice(0, 8));
}

/** JSON leaves the C1 controls as they are, and a terminal would obey them. */
export function toJson(value: unknown, spaces = 2): string {
  return JSON.stringify(value, null, spaces).replace(
    /[\u007f-\u009f]/g,
    (char) => `\\u00${char.charCodeAt(0).toString(16)}`,
  );
}

/** Adds the command that does what a refusal offers. */
export function withHint(error: unknown, hints: Partial<Record<CodeTapError["code"], string | false>>): unknown {
  const hint = error instanceof CodeTapError && hints[error.code];
  return hint ? new CodeTapError(error.code, `${error.message}\n${hint}`) : error;
}

/** The daemon's words suit every client. For a command that has these flags, "force it" becomes "add --force". */
export function withFlags(error: unknown): never {
  if (!(error instanceof CodeTapError)) throw error;
  throw new CodeTapError(error.code, error.message.replace(/, (force|trust) it\./, ", add --$1."));
}
