import type { Screen } from "../../platform/tmux/screen.ts";
import type { Typing } from "../shared/composer.ts";
import { readMenu } from "../shared/menu.ts";
import { trimBlock, UNKNOWN_SIGN_IN_FIX } from "../shared/view.ts";
import type { ComposerView, DialogView, ScreenReader, View } from "../shared/view.ts";
import { draftIn, readTallDraft, readUnframedComposer, SHELL_MODE } from "./draft.ts";
import { flatStatusRows, readFlatComposer, readFlatDialog } from "./flat-screen.ts";

// Claude indents everything that it quotes, so only its own rules start in the first column.
const RULE = /^─{3,}/;
/** The session's name stands in the composer's top rule, and a long one leaves only the rule's end. */
const TITLED_RULE = /^(?![❯!]) ?\S.* ─+$/;
const DIALOG_TOP = /^[─▔]{3,}/;
const MODES: [RegExp, string][] = [
  [/manual mode on/, "ask"],
  [/accept edits on/, "edit"],
  [/plan mode on/, "plan"],
  [/auto mode on/, "auto"],
  [/bypass permissions on/, "yolo"],
  [/don.t ask on/, "dontAsk"],
];
const API_KEY_TITLE = "Detected a custom API key";
export const UNDER_DIALOG = "Waiting for a request to be answered";
/** In a worktree it asks about the repository. Older releases have the last wording. */
export const TRUST_TITLE = /^(Trust this (folder|repository)\?|Accessing workspace:)$/;

/** What we know apart from the screen. */
export interface Clues {
  /** By Claude's session file, whether a dialog is open. Undefined without that file. */
  hasDialog(): boolean | undefined;
  /** Texts of ours that may be in the composer. */
  ours(): string[];
}

/** A screen that we cannot read holds nothing up while Claude says that no dialog is open and its prompt has the cursor. */
export function claudeReader(clues: Clues): ScreenReader {
  const read = (screen: Screen): View => {
    const composer = readComposer(screen);
    if (composer || !screen.lines.some(Boolean)) return composer ?? { kind: "blank" };
    const dialog = readDialog(screen);
    const hasDialog = clues.hasDialog();
    if (hasDialog || readFlatDialog(screen)) return dialog;
    const flat = readFlatComposer(screen);
    if (flat || hasDialog === undefined) return flat ?? dialog;
    return (
      readTallDraft(screen, clues.ours()) ??
      (dialog.menu.length > 0 ? dialog : (readUnframedComposer(screen) ?? dialog))
    );
  };
  return { digitsAnswer: true, read };
}

/** A reader that has no clues but the screen. */
export const claudeScreen = claudeReader({ hasDialog: () => undefined, ours: () => [] });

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
  if (!readComposer(screen) && !readFlatComposer(screen)) return undefined;
  const footer = footerOf(screen);
  return MODES.find(([pattern]) => pattern.test(footer))?.[1];
}

export function inInsertMode(screen: Screen): boolean {
  return footerOf(screen).includes("-- INSERT --");
}

/** The turn is over, and only subagents still work. */
export function waitsForBackground(screen: Screen): boolean {
  const box = composerBox(screen);
  if (!box) return flatStatusRows(screen).some((line) => /^Waiting for \d+ background/.test(line));
  const last = screen.lines.slice(0, box.top).findLast((line) => /^\S/.test(line));
  return /^Waiting for \d+ background/.test(spinnerText(last ?? "") ?? "");
}

export function looksBusy(screen: Screen): boolean {
  return footerOf(screen).includes("esc to interrupt");
}

/** Whether Claude's timer runs, with which it goes on after a limit. The footer says so for as long as it does. */
export function willContinue(screen: Screen): boolean {
  const footer = composerBox(screen) ? footerOf(screen) : flatStatusRows(screen).join(" ");
  return /Continuing (automatically|shortly)\b.*\bto\s+cancel|⚠ Usage limit reached.*Continuing/.test(footer);
}

/** At a limit, this menu opens in place of the timer if that is turned off, or if the reset is over a day away. */
export function isLimitMenu(view: View): view is DialogView {
  return view.kind === "dialog" && view.lines.some((line) => line.trim() === "What do you want to do?");
}

/** A retried model call has no hook and no record. */
export function retryOnScreen(screen: Screen): string | undefined {
  const rows = statusRows(screen);
  const spinner = rows.findLastIndex((line) => /^\S/.test(line));
  const text = (composerBox(screen) ? spinnerText(rows.slice(spinner).join(" ")) : rows.join(" ")) ?? "";
  const [, cause, attempt] = /^(.+?) · retrying in .*?attempt (\d+\/\d+)/i.exec(text.replace(/\s+/g, " ")) ?? [];
  return cause && `Retrying (attempt ${attempt}): ${cause}`;
}

/** The words after a spinner's sign. A prompt begins with ❯, and a reply with ●, or ⏺ on macOS. */
function spinnerText(row: string): string | undefined {
  return /^[^●⏺❯] (.*)/.exec(row)?.[1];
}

function composerBox({ lines }: Screen): { top: number; bottom: number } | undefined {
  const bottom = lines.findLastIndex((line) => RULE.test(line));
  const top = lines.findLastIndex((line, row) => row < bottom && (RULE.test(line) || TITLED_RULE.test(line)));
  // A long draft scrolls its prompt sign out of view.
  const isComposer = /^[❯!]( |$)/.test(lines[top + 1] ?? "") || /^─+ ↑ \d+ more/.test(lines[top] ?? "");
  return top >= 0 && isComposer ? { top, bottom } : undefined;
}

/** In screen-reader mode it stands above the prompt, where its row begins with the mode. */
function footerOf(screen: Screen): string {
  const box = composerBox(screen);
  if (box) return screen.lines.slice(box.bottom + 1).join(" ");
  const isFooter = (line: string): boolean => line.startsWith("-- ") || MODES.some(([mode]) => line.search(mode) === 0);
  return flatStatusRows(screen).findLast(isFooter) ?? "";
}

function statusRows(screen: Screen): string[] {
  const top = composerBox(screen)?.top;
  return top === undefined ? flatStatusRows(screen) : screen.lines.slice(Math.max(0, top - 6), top);
}

function readComposer(screen: Screen): ComposerView | undefined {
  const box = composerBox(screen);
  if (!box || screen.cursor.y <= box.top || screen.cursor.y >= box.bottom) return undefined;
  const draft = draftIn(screen, box.top + 1, box.bottom);
  if (screen.lines[box.top + 1]?.startsWith("!")) return { kind: "composer", draft, problem: SHELL_MODE };
  const underDialog = statusRows(screen).some((line) => line.includes("Send or clear your message to answer"));
  return { kind: "composer", draft, problem: underDialog ? UNDER_DIALOG : undefined };
}

function readDialog(screen: Screen): DialogView {
  const top = screen.lines.findLastIndex((line) => DIALOG_TOP.test(line));
  const flat = readFlatDialog(screen);
  const lines = flat?.lines ?? trimBlock(screen.lines.slice(top + 1).filter((line) => !/^\s*[╌─]{10,}$/.test(line)));
  const text = lines.join(" ");
  const menu = flat?.menu ?? readMenu(lines);
  if (flat ? text.includes(API_KEY_TITLE) : text.startsWith(API_KEY_TITLE)) {
    const secret = "Claude Code found ANTHROPIC_API_KEY in its environment. Should it use that key?";
    return { kind: "dialog", lines, menu, title: "Use this API key?", secret };
  }
  if (/Select login method|Paste code here|oauth\/authorize|Opening browser to sign in/i.test(text)) {
    return { kind: "dialog", lines, menu: [], title: "Claude Code needs you to sign in", secret: UNKNOWN_SIGN_IN_FIX };
  }
  return { kind: "dialog", lines, menu, title: flat || top >= 0 ? lines[0] : undefined };
}
