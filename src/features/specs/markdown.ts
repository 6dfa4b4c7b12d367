// Puts any text into Markdown so that it stays text.
import { plainText } from "../../protocol/text.ts";

export function inlineCode(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);
  const ticks = "`".repeat(longest + 1);
  const pad = /^`|`$/.test(text) ? " " : "";
  return ticks + pad + text + pad + ticks;
}

/** Each line but the first, which goes where the margin is already. */
export function indented(text: string, margin: string): string {
  return text.replace(/\n(?!\n)/g, `\n${margin}`);
}

/** For a name or a value from a file, on one line. */
export function quoted(text: string): string {
  return inlineCode(singleLine(text) || " ");
}

/** Whatever the text opens, such as a code block, ends with the quote. */
export function blockQuote(text: string): string {
  return plainText(text).trim().replace(/^/gm, "> ").replace(/^> $/gm, ">");
}

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [head, head.map(() => "---"), ...rows].map(line).join("\n");
}

export function singleLine(text: string): string {
  return plainText(text).normalize("NFC").replace(/\s+/g, " ").trim();
}
