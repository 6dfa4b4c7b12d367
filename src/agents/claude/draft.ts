import type { Screen } from "../../platform/tmux/screen.ts";
import { squash } from "../../protocol/text.ts";
import type { ComposerView } from "../shared/view.ts";

export const SHELL_MODE = "Waiting for the desk to leave shell mode";
// oxlint-disable-next-line no-control-regex -- a placeholder differs from a draft only in being dim or grey
const MUTED = /\x1b\[(?:[\d;]*;)?(?:2|90)m|\x1b\[38;[25];/;
const PROMPT_WIDTH = 2;

/** The text in the composer's rows, from `first` to just before `end`. */
export function draftIn({ lines, styled, cursor }: Screen, first: number, end: number): string {
  const afterPrompt = styled[first]?.replace(/^.*?[❯!]/, "") ?? "";
  if (cursor.x === PROMPT_WIDTH && cursor.y === first && MUTED.test(afterPrompt)) return "";
  const rows = lines.slice(first, end).map((row) => row.slice(PROMPT_WIDTH));
  const draft = rows.join("\n").trimEnd();
  return cursor.y === first ? withoutHint(draft, cursor.x - PROMPT_WIDTH) : draft;
}

/** After a command and a space, Claude hints at its arguments. */
export function withoutHint(draft: string, column: number): string {
  const command = /^\/\S+ /.exec(draft)?.[0];
  return command?.length === column ? command.trimEnd() : draft;
}

/** A composer whose frame we do not know: the cursor is in the text after Claude's prompt sign. */
export function readUnframedComposer(screen: Screen): ComposerView | undefined {
  const { lines, cursor } = screen;
  const first = lines.findLastIndex((line, row) => row <= cursor.y && /^\S/.test(line));
  if (!/^❯( |$)/.test(lines[first] ?? "") || !(lines[cursor.y] || cursor.y === first)) return undefined;
  const end = lines.findIndex((line, row) => row > cursor.y && !/^ {2}/.test(line));
  return { kind: "composer", draft: draftIn(screen, first, end < 0 ? lines.length : end) };
}

/** A text that is taller than the pane pushes the prompt sign out of view. It is known by being one of `ours`. */
export function readTallDraft({ lines, cursor }: Screen, ours: string[]): ComposerView | undefined {
  const rows = lines.slice(0, cursor.y + 1);
  const draft = rows.slice(rows.lastIndexOf("$") + 1).join("\n");
  const seen = squash(draft);
  return seen !== "" && ours.some((text) => squash(text).endsWith(seen)) ? { kind: "composer", draft } : undefined;
}
