import type { Screen } from "../../platform/tmux/screen.ts";
import type { Typing } from "../shared/composer.ts";
import { readMenu } from "../shared/menu.ts";
import { trimBlock, UNKNOWN_SIGN_IN_FIX } from "../shared/view.ts";
import type { ComposerView, DialogView, ScreenReader, View } from "../shared/view.ts";
import { readBox, readFramedLayout } from "./layout.ts";
import type { Layout } from "./layout.ts";
import { readPlainDialog, readPlainLayout } from "./plain-layout.ts";
import { ACCOUNTS } from "./sign-in.ts";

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
  // The names of hooks that ran in the last seconds can push everything but the spinner off the row.
  return /esc to cancel|tap, tap|^ ?[⠀-⣿] /.test(statusText(screen));
}

/** A composer, with no sign of work above it. */
export function looksQuiet(screen: Screen): boolean {
  return layoutOf(screen) !== undefined && !looksBusy(screen) && !statusText(screen).includes("Executing Hook");
}

export function isRestarting({ lines }: Screen): boolean {
  return /^ ?Gemini CLI is restarting/.test(lines.findLast(Boolean) ?? "");
}

export function vimMode(screen: Screen): string | undefined {
  const offered = /Press '(Esc|i)' for/.exec(layoutOf(screen)?.input ?? "")?.[1];
  const footer = layoutOf(screen) ? screen.lines.slice(screen.cursor.y).join("\n") : "";
  return offered ? (offered === "i" ? "NORMAL" : "INSERT") : /\[(NORMAL|INSERT)\]/.exec(footer)?.[1];
}

export function retryOnScreen(screen: Screen): { attempt?: string; cause?: string } | undefined {
  const status = statusText(screen);
  const attempt = /Attempt (\d+\/\d+)/.exec(status)?.[1];
  if (!attempt && !/taking a bit longer|Trying to reach/.test(status)) return undefined;
  return { attempt, cause: /Cooling down/.test(status) ? "the rate limit was reached" : undefined };
}

/** Escape at the trust dialog ends Gemini, with a failure's status. */
export function asksForTrust(view: View): boolean {
  return (
    view.kind === "dialog" &&
    view.lines.some((line) => /Do you trust (the files in )?this folder|trust level must be/.test(line))
  );
}

/** This dialog offers another model, credits or Stop, and the turn goes on until one is chosen. */
export function isLimitDialog(view: View): view is DialogView {
  return view.kind === "dialog" && (view.lines[0] ?? "").startsWith("Usage limit reached for");
}

export function modeOnScreen(screen: Screen): string | undefined {
  const layout = layoutOf(screen);
  if (!layout) return undefined;
  // The minimal layout names any mode but the usual one, and none while something runs.
  const row = layout.hints ?? /● (.*)/.exec(layout.status)?.[1];
  if (row === undefined) return looksQuiet(screen) ? "ask" : undefined;
  if (/YOLO/.test(row)) return "yolo";
  if (/auto-accept edits|auto edit/.test(row)) return "edit";
  return /^[\s●]*plan\b/.test(row) ? "plan" : /to accept edits/.test(row) ? "ask" : undefined;
}

/** The footer names the user's choice, which may be `auto`; the file names the model that was called. */
export function modelOnScreen(screen: Screen): string | undefined {
  const model = layoutOf(screen)?.model;
  return model && /^[\w.-]+$/.test(model) ? model.toLowerCase() : model?.startsWith("Auto") ? "auto" : undefined;
}

/** The rows of the conversation, above the queue, the to-do list and the status. Undefined with no composer. */
export function transcriptRows(screen: Screen): string[] | undefined {
  return layoutOf(screen)?.transcript;
}

/** A prompt or a reply is drawn, or so much that the banner has scrolled away. */
export function showsConversation(screen: Screen): boolean {
  const rows = transcriptRows(screen)?.filter(Boolean) ?? [];
  const hasBanner = rows.some((row) => row.includes("Gemini CLI v"));
  return rows.some((row) => !hasBanner || /^( > |✦|User: )/.test(row));
}

/** Nothing yet, or only the banner, or the word that it restarts after a dialog or loads a conversation. */
function isBetweenScreens(screen: Screen): boolean {
  const rows = screen.lines.filter(Boolean);
  const onlyBanner =
    rows.slice(0, 5).some((line) => line.includes("Gemini CLI v")) && !rows.some((line) => /^( ?╭| >|✦)/.test(line));
  return (
    rows.length === 0 ||
    onlyBanner ||
    isRestarting(screen) ||
    rows.slice(-8).some((line) => /^( +\S? ?|loading )Resuming session/.test(line))
  );
}

/** One look asks several questions of the same screen. */
const layouts = new WeakMap<Screen, Layout | undefined>();

function layoutOf(screen: Screen): Layout | undefined {
  if (!layouts.has(screen)) layouts.set(screen, readFramedLayout(screen) ?? readPlainLayout(screen));
  return layouts.get(screen);
}

function statusText(screen: Screen): string {
  return layoutOf(screen)?.status ?? "";
}

function readComposer(screen: Screen): ComposerView | undefined {
  const layout = layoutOf(screen);
  if (!layout) return undefined;
  return {
    kind: "composer",
    draft: layout.mayBeEmpty && PLACEHOLDER.test(layout.input) ? "" : layout.input.trimEnd(),
    problem: layout.isShell ? "Waiting for the desk to leave shell mode" : undefined,
    ...(vimMode(screen) === "NORMAL" && { keyToType: "i" }),
  };
}

function readDialog(screen: Screen): DialogView {
  const box = readBox(screen);
  const plain = box ? undefined : readPlainDialog(screen);
  const lines = trimBlock(box ?? plain ?? screen.lines.slice(0, screen.lines.findLastIndex(Boolean) + 1).slice(-20));
  // A command that waits for approval may quote anything.
  const menu = box || plain ? readMenu(lines) : [];
  if (SIGN_IN.test(lines.join(" ")) && !menu.some(({ label }) => label === "Allow once")) {
    const secret = `${ACCOUNTS} ${UNKNOWN_SIGN_IN_FIX}`;
    return { kind: "dialog", lines, menu: [], title: "Gemini CLI needs you to sign in", secret };
  }
  return { kind: "dialog", lines, menu, ...(plain && { isPlain: true }) };
}
