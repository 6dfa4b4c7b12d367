import type { Screen } from "../../platform/tmux/screen.ts";
import { readMenu } from "../shared/menu.ts";
import { trimBlock, UNKNOWN_SIGN_IN_FIX } from "../shared/view.ts";
import type { DialogView, ScreenReader, View } from "../shared/view.ts";

// Codex indents everything that it quotes, so only its own rules start in the first column.
const RULE = /^─{10,}/;
const PROMPT = /^[›!»]( |$)/;
const SIGN_IN = /Sign in with ChatGPT|Finish signing in|auth\.openai\.com|Paste or type your API key|one-time code/i;
const LIMIT_OFFER = /^\s*(Approaching rate limits|Usage limit reached|You.ve reached your workspace credit limit)$/;
export const PLAN_QUESTION = "Implement this plan?";
export const TRUST_QUESTION = "Trust this folder?";

/** We never type a message into Codex. Its screen is read only for the dialogs that the protocol does not report. */
export const codexScreen: ScreenReader = {
  digitsAnswer: false,
  read(screen): View {
    if (hasComposer(screen)) return { kind: "composer", draft: "" };
    return screen.lines.some(Boolean) ? readDialog(screen) : { kind: "blank" };
  },
};

/** The start of the id of the thread that the UI shows. No event says which that is. */
export function threadInTitle({ title }: Screen): string | undefined {
  return /\b[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f-]{10,}/.exec(title)?.[0];
}

/**
 * At or near a limit, Codex offers a cheaper model, credits, or a message to the workspace's owner. The thread does not
 * wait for an answer.
 */
export function isLimitOffer(view: View | undefined): boolean {
  return view?.kind === "dialog" && view.lines.some((line) => LIMIT_OFFER.test(line));
}

export function showsThreadList({ lines }: Screen): boolean {
  return /command center/i.test(lines.find(Boolean) ?? "");
}

/** An empty composer has a dim placeholder. */
export function hasDraft(screen: Screen): boolean {
  const row = screen.lines.findLastIndex((line) => PROMPT.test(line));
  return hasComposer(screen) && !/[›»]\S* \S*\x1b\[2m/.test(screen.styled[row] ?? "");
}

/** Whether the composer has rules around it depends on the release, and on whether the terminal tells Codex its colours. */
function hasComposer(screen: Screen): boolean {
  return isBetweenRules(screen) || holdsCursor(screen);
}

/** A menu's selected row and an earlier prompt start like the composer, but Codex hides the cursor in a menu. */
function holdsCursor({ lines, cursor }: Screen): boolean {
  const row = lines.findLastIndex((line, index) => index <= cursor.y && /^\S/.test(line));
  const isLast = row === lines.findLastIndex((line) => PROMPT.test(line));
  return cursor.isShown === true && row >= 0 && isLast && (row === cursor.y || lines[row + 1] !== "");
}

function isBetweenRules({ lines }: Screen): boolean {
  const bottom = lines.findLastIndex((line) => RULE.test(line));
  const top = lines.findLastIndex((line, row) => row < bottom && RULE.test(line));
  return top >= 0 && lines.slice(top + 1, bottom).some((line) => PROMPT.test(line) && !/^› \d+\. /.test(line));
}

/** A dialog has no frame. It begins after the last line of the conversation above it. */
function readDialog({ lines: all }: Screen): DialogView {
  const menuRow = readMenu(all)[0]?.row ?? 0;
  const top = all.findLastIndex((line, row) => row < menuRow && /^(\S|\s+Worked for )/.test(line));
  const lines = trimBlock(all.slice(top + 1));
  if (SIGN_IN.test(lines.join(" ")) && !lines.some((line) => line.includes("Would you like to"))) {
    return { kind: "dialog", lines, menu: [], title: "Codex needs you to sign in", secret: UNKNOWN_SIGN_IN_FIX };
  }
  return { kind: "dialog", lines, menu: readMenu(lines) };
}
