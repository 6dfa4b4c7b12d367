import type { Screen } from "../../terminal/screen.ts";
import type { Typing } from "../shared/composer.ts";
import { readMenu } from "../shared/menu.ts";
import { trimBlock, UNKNOWN_SIGN_IN_FIX } from "../shared/view.ts";
import type { ComposerView, DialogView, ScreenReader, View } from "../shared/view.ts";

// Claude indents everything that it quotes, so only its own rules start in the first column.
const RULE = /^─{3,}/;
const DIALOG_TOP = /^[─▔]{3,}/;
// oxlint-disable-next-line no-control-regex -- a placeholder differs from a draft only in being dim or grey
const MUTED = /\x1b\[(?:[\d;]*;)?(?:2|90)m|\x1b\[38;[25];/;
const MODES: [RegExp, string][] = [
  [/manual mode on/, "ask"],
  [/accept edits on/, "edit"],
  [/plan mode on/, "plan"],
  [/auto mode on/, "auto"],
  [/bypass permissions on/, "yolo"],
  [/don.t ask on/, "dontAsk"],
];
export const UNDER_DIALOG = "Waiting for a request to be answered";
/** In a worktree it asks about the repository. */
export const TRUST_TITLE = /^Trust this (folder|repository)\?$/;

export const claudeScreen: ScreenReader = {
  digitsAnswer: true,
  read: (screen): View => readComposer(screen) ?? (screen.lines.some(Boolean) ? readDialog(screen) : { kind: "blank" }),
};

export const claudeTyping: Typing = {
  // A paste over 800 characters or 2 newlines is handed to the model as someone else's text. One that is an image's path
  // attaches that image.
  pieces: (text) =>
    (text.match(/[^\n]{1,350}\n?|\n/gu) ?? []).flatMap((piece) => piece.split(/(?<=\.)(?=(?:png|jpe?g|gif|webp)\b)/i)),
  unknownCommand: /Unknown (slash )?(command|skill)/,
  pauseMs: 0,
  pasteMark: /\[(Pasted text|Image|\.\.\.Truncated text) #\d+/,
};

export function hasStash(screen: Screen): boolean {
  return statusRows(screen).some((line) => line.includes("draft stashed"));
}

export function modeOnScreen(screen: Screen): string | undefined {
  const footer = footerOf(screen);
  return readComposer(screen) && MODES.find(([pattern]) => pattern.test(footer))?.[1];
}

export function inInsertMode(screen: Screen): boolean {
  return footerOf(screen).includes("-- INSERT --");
}

/** The turn is over, and only subagents still work. */
export function waitsForBackground(screen: Screen): boolean {
  const last = screen.lines.slice(0, composerBox(screen)?.top ?? 0).findLast((line) => /^\S/.test(line));
  return /^[^●❯] Waiting for \d+ background/.test(last ?? "");
}

export function looksBusy(screen: Screen): boolean {
  return footerOf(screen).includes("esc to interrupt");
}

/** A retried model call has no hook and no record. */
export function retryOnScreen(screen: Screen): string | undefined {
  const rows = statusRows(screen);
  const spinner = rows.findLastIndex((line) => /^\S/.test(line));
  const text = rows.slice(spinner).join(" ").replace(/\s+/g, " ");
  const [, cause, attempt] = /^[^●❯] (.+?) · retrying in .*?attempt (\d+\/\d+)/i.exec(text) ?? [];
  return cause && `Retrying (attempt ${attempt}): ${cause}`;
}

function composerBox({ lines }: Screen): { top: number; bottom: number } | undefined {
  const bottom = lines.findLastIndex((line) => RULE.test(line));
  const top = lines.findLastIndex((line, row) => row < bottom && RULE.test(line));
  // A long draft scrolls its prompt sign out of view.
  const isComposer = /^[❯!]( |$)/.test(lines[top + 1] ?? "") || /^─+ ↑ \d+ more/.test(lines[top] ?? "");
  return top >= 0 && isComposer ? { top, bottom } : undefined;
}

function footerOf(screen: Screen): string {
  const box = composerBox(screen);
  return box ? screen.lines.slice(box.bottom + 1).join(" ") : "";
}

function statusRows(screen: Screen): string[] {
  const top = composerBox(screen)?.top ?? 0;
  return screen.lines.slice(Math.max(0, top - 6), top);
}

function readComposer(screen: Screen): ComposerView | undefined {
  const box = composerBox(screen);
  if (!box || screen.cursor.y <= box.top || screen.cursor.y >= box.bottom) return undefined;
  const rows = screen.lines.slice(box.top + 1, box.bottom);
  // After a command and a space, Claude hints at its arguments.
  const command = /^❯ \/\S+ /.exec(rows[0] ?? "")?.[0];
  if (command?.length === screen.cursor.x && screen.cursor.y === box.top + 1) rows.splice(0, rows.length, command);
  const afterPrompt = screen.styled[box.top + 1]?.replace(/^.*?[❯!]/, "") ?? "";
  const placeholder = screen.cursor.x === 2 && screen.cursor.y === box.top + 1 && MUTED.test(afterPrompt);
  const draft = placeholder
    ? ""
    : rows
        .map((row) => row.slice(2))
        .join("\n")
        .trimEnd();
  if (rows[0]?.startsWith("!")) return { kind: "composer", draft, problem: "Waiting for the desk to leave shell mode" };
  const underDialog = statusRows(screen).some((line) => line.includes("Send or clear your message to answer"));
  return { kind: "composer", draft, problem: underDialog ? UNDER_DIALOG : undefined };
}

function readDialog(screen: Screen): DialogView {
  const top = screen.lines.findLastIndex((line) => DIALOG_TOP.test(line));
  const lines = trimBlock(screen.lines.slice(top + 1).filter((line) => !/^\s*[╌─]{10,}$/.test(line)));
  const text = lines.join(" ");
  const menu = readMenu(lines);
  if (text.startsWith("Detected a custom API key")) {
    const secret = "Claude Code found ANTHROPIC_API_KEY in its environment. Should it use that key?";
    return { kind: "dialog", lines, menu, title: "Use this API key?", secret };
  }
  if (/Select login method|Paste code here|oauth\/authorize|Opening browser to sign in/i.test(text)) {
    return { kind: "dialog", lines, menu: [], title: "Claude Code needs you to sign in", secret: UNKNOWN_SIGN_IN_FIX };
  }
  return { kind: "dialog", lines, menu, title: top >= 0 ? lines[0] : undefined };
}
