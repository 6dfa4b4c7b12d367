// oxlint-disable no-control-regex -- finding control characters is this file's job
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;
const CONTROL_OR_BIDI = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that is safe to print or paste: no escape sequence, and no control character but newline and tab. */
export function plainText(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");
}

/** For what the user approves: spells out the characters that could hide or reorder part of a command. */
export function revealControls(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(CONTROL_OR_BIDI, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string, limit: number): string {
  const chars = Array.from(
    plainText(text.trimStart().slice(0, limit * 8))
      .replace(/\s+/g, " ")
      .trim(),
  );
  return chars.length > limit ? `${chars.slice(0, limit - 1).join("")}…` : chars.join("");
}

/** Keeps an agent from attaching a file for an `@word`. */
export function escapeMentions(text: string): string {
  return text.replace(/(?<![\w\\])@(?=\S)/g, "\\@");
}

/** For comparing texts that an agent or a terminal may have wrapped, trimmed or re-indented. */
export function squash(text: string): string {
  return text.normalize("NFC").replace(/[\s\p{Cf}]+/gu, "");
}

/** Puts text into Markdown, with a fence that is longer than any inside it. */
export function codeBlock(text: string, language = ""): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_500 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1_000_000).toFixed(1)} MB`;
}
