import type { Screen } from "../../terminal/screen.ts";
import type { Typing } from "../shared/composer.ts";
import { readMenu } from "../shared/menu.ts";
import { trimBlock, UNKNOWN_SIGN_IN_FIX } from "../shared/view.ts";
import type { ComposerView, DialogView, ScreenReader, View } from "../shared/view.ts";
import { ACCOUNTS } from "./sign-in.ts";

// Gemini indents everything that it quotes, so only its own rules and boxes start at the left edge.
const RULE = /^─{10,}$/;
const PROMPT = /^[ │]{1,2}([>*!])( |$)/;
const FRAME = /^[▄▀╭╰─]/;
const PLACEHOLDER = /^\s*(Type your (message|shell command)|Press '(Esc|i)' for (NORMAL|INSERT) mode)/;
const SIGN_IN =
  /How would you like to authenticate|Enter Gemini API Key|Enter the authorization code|Waiting for auth|accounts\.google\.com/i;

export const geminiScreen: ScreenReader = {
  digitsAnswer: true,
  read: (screen): View => readComposer(screen) ?? (isBetweenScreens(screen) ? { kind: "blank" } : readDialog(screen)),
};

export const geminiTyping: Typing = {
  pieces: (text) => [text],
  pauseMs: 120,
  pasteMark: /^\s*\[Pasted Text: \d+ (lines|chars)[^\]]*\]$/,
};

/** Undefined where the user has turned the changing title off. */
export function titleState({ title }: Screen): "idle" | "busy" | "asking" | undefined {
  if (/^[✦⏲]/.test(title)) return "busy";
  return title.startsWith("✋") ? "asking" : title.startsWith("◇") ? "idle" : undefined;
}

export function looksBusy(screen: Screen): boolean {
  // The names of hooks that ran in the last seconds can push everything else off the row.
  return /esc to cancel|tap, tap/.test(statusText(screen));
}

export function vimMode(screen: Screen): string | undefined {
  const rows = screen.lines.slice(composerBox(screen)?.first ?? screen.lines.length).join("\n");
  const offered = /Press '(Esc|i)' for/.exec(rows)?.[1];
  return offered ? (offered === "i" ? "NORMAL" : "INSERT") : /\[(NORMAL|INSERT)\]/.exec(rows)?.[1];
}

export function retryOnScreen(screen: Screen): string | undefined {
  const status = statusText(screen);
  const attempt = /Attempt (\d+\/\d+)/.exec(status)?.[1];
  if (attempt)
    return `Retrying (attempt ${attempt}): ${/Cooling down/.test(status) ? "the rate limit was reached" : "the model call failed"}`;
  return /taking a bit longer|Trying to reach/.test(status) ? "Retrying: the model call failed" : undefined;
}

export function modeOnScreen(screen: Screen): string | undefined {
  const box = composerBox(screen);
  const row = box ? screen.lines.slice(box.rule + 1, box.first).join(" ") : "";
  if (/YOLO/.test(row)) return "yolo";
  if (/auto-accept edits/.test(row)) return "edit";
  return /^\s*plan\b/.test(row) ? "plan" : /to accept edits/.test(row) ? "ask" : undefined;
}

/** The footer names the user's choice, which may be `auto`; the file names the model that was called. */
export function modelOnScreen(screen: Screen): string | undefined {
  const footer = screen.lines.slice(composerBox(screen)?.end ?? screen.lines.length);
  const heading = footer.findIndex((line) => line.endsWith("  /model"));
  const model = heading < 0 ? undefined : footer[heading + 1]?.split(/\s{2,}/).at(-1);
  return model && /^[\w.-]+$/.test(model) ? model.toLowerCase() : model?.startsWith("Auto") ? "auto" : undefined;
}

/** The rows of the conversation, above the queue, the to-do list and the status. Undefined with no composer. */
export function transcriptRows(screen: Screen): string[] | undefined {
  const box = composerBox(screen);
  if (!box) return undefined;
  const rows = screen.lines.slice(0, Math.max(0, screen.lines.lastIndexOf("", box.rule)));
  const trays = rows.findIndex(
    (row, index) => row.startsWith("  Queued (press") || (RULE.test(row) && rows[index + 1]?.startsWith(" Todo")),
  );
  const above = trays < 0 ? rows : rows.slice(0, trays);
  return above.slice(0, above.findLastIndex(Boolean) + 1);
}

/** Nothing yet, or only the banner, or the word that it restarts after a dialog or loads a conversation. */
function isBetweenScreens({ lines }: Screen): boolean {
  const rows = lines.filter(Boolean);
  const onlyBanner =
    rows.slice(0, 5).some((line) => line.includes("Gemini CLI v")) && !rows.some((line) => /^( ?╭| >|✦)/.test(line));
  return (
    rows.length === 0 ||
    onlyBanner ||
    (rows.at(-1) ?? "").startsWith(" Gemini CLI is restarting") ||
    rows.slice(-8).some((line) => /^ +\S? ?Resuming session/.test(line))
  );
}

/** Under the last rule: a row or two of hints, then the prompt's rows, in a frame where the terminal has true colour. */
function composerBox({ lines, cursor }: Screen): { rule: number; first: number; end: number } | undefined {
  const first = lines.findLastIndex((line, row) => row <= cursor.y && PROMPT.test(line));
  const rule = lines.findLastIndex((line, row) => row < first - 1 && RULE.test(line));
  if (first < 0 || rule < 0 || first - rule > 6) return undefined;
  const after = lines.findIndex((line, row) => row > first && (FRAME.test(line) || /^ \S/.test(line)));
  const end = after < 0 ? lines.length : after;
  return cursor.y < end ? { rule, first, end } : undefined;
}

function statusText(screen: Screen): string {
  const rule = composerBox(screen)?.rule ?? 0;
  const rows = screen.lines.slice(Math.max(0, rule - 3), rule);
  return rows.slice(rows.lastIndexOf("") + 1).join(" ");
}

function readComposer(screen: Screen): ComposerView | undefined {
  const box = composerBox(screen);
  if (!box) return undefined;
  const text = screen.lines
    .slice(box.first, box.end)
    .map((row) => row.replace(/^│|\s*│$/g, "").slice(3))
    .join("\n")
    .trimEnd();
  const shell = PROMPT.exec(screen.lines[box.first] ?? "")?.[1] === "!";
  const problem = shell ? "Waiting for the desk to leave shell mode" : undefined;
  return {
    kind: "composer",
    draft: PLACEHOLDER.test(text) && screen.cursor.x <= 4 ? "" : text,
    problem,
    ...(vimMode(screen) === "NORMAL" && { keyToType: "i" }),
  };
}

/** A dialog is the box at the foot of the screen; its top may have scrolled away. */
function readDialog({ lines: all }: Screen): DialogView {
  const rows = all.slice(0, all.findLastIndex(Boolean) + 1);
  const bottom = rows.findLastIndex((line) => /^ ?╰/.test(line));
  const boxed = bottom >= 0 && bottom >= rows.length - 4;
  const top = rows.findLastIndex((line, row) => row < bottom && /^ ?╭/.test(line));
  const lines = trimBlock(
    boxed ? rows.slice(top + 1, bottom).map((line) => line.replace(/^ ?│|\s*│$/g, "")) : rows.slice(-20),
  );
  // A command that waits for approval may quote anything.
  const menu = boxed ? readMenu(lines) : [];
  if (SIGN_IN.test(lines.join(" ")) && !menu.some(({ label }) => label === "Allow once")) {
    const secret = `${ACCOUNTS} ${UNKNOWN_SIGN_IN_FIX}`;
    return { kind: "dialog", lines, menu: [], title: "Gemini CLI needs you to sign in", secret };
  }
  return { kind: "dialog", lines, menu };
}
