import type { Screen } from "../../platform/tmux/screen.ts";
import { squash } from "../../protocol/text.ts";
import { reflow } from "../shared/reflow.ts";
import { transcriptRows } from "./screen.ts";

const PROMPT = /^ ?> /;
const NOTICE_MARK = /^\s*[ℹ⚠✕]\s/;

/**
 * What a command such as `/stats` has printed, under its name; Gemini saves none of that. `saved` are the notices that
 * its file does have. Undefined if the screen does not show the command's output.
 */
export function commandOutput(screen: Screen, command: string, saved: string[]): string | undefined {
  const rows = transcriptRows(screen);
  if (!rows) return undefined;
  const echo = rows.findLastIndex((row) => PROMPT.test(row));
  const below = rows.slice(echo + 1);
  // Enter may have completed the command, as it does `/stats` to `/stats session`.
  const name = command.split(/\s/, 1)[0];
  if (echo >= 0 && rows[echo]?.replace(PROMPT, "").trim().split(" ", 1)[0] !== name) return undefined;
  // With no prompt in view, either the output is taller than the screen or the screen was cleared.
  if (below.some((row) => row.startsWith("✦") || (echo < 0 && row.includes("Gemini CLI v")))) return undefined;
  const isSaved = (line: string): boolean =>
    line.trim() !== "" && saved.some((notice) => squash(notice).includes(squash(line.replace(NOTICE_MARK, ""))));
  const lines = reflow(below, screen).split("\n");
  const text = lines
    .filter((line) => !isSaved(line))
    .join("\n")
    .trim();
  return text && `${command}\n${echo < 0 ? "…\n" : ""}${text}`;
}
