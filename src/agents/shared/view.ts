import type { Screen } from "../../platform/tmux/screen.ts";
import type { MenuOption } from "./menu.ts";

export interface ComposerView {
  kind: "composer";
  /** Empty when it shows only a placeholder. */
  draft: string;
  /** Why text must not go in, such as shell mode. */
  problem?: string;
  /** The key that makes it take text, as in vim's normal mode. */
  keyToType?: string;
}

/** Any screen with no composer on it. */
export interface DialogView {
  kind: "dialog";
  lines: string[];
  menu: MenuOption[];
  /** The agent's own heading, where we know the dialog. */
  title?: string;
  /** It is drawn for a screen reader, with no frames. */
  isPlain?: boolean;
  /** For a screen that may show or take a credential: what to say in its place. */
  secret?: string;
}

export type View = ComposerView | DialogView | { kind: "blank" };

/** How one agent's terminal UI is read and worked. */
export interface ScreenReader {
  read(screen: Screen): View;
  /** A digit answers a numbered menu at once. */
  digitsAnswer: boolean;
}

/** A look can catch a frame half drawn, so something counts as gone only once it has been missing this long. */
export const REDRAW_MS = 120;

export const UNKNOWN_SIGN_IN_FIX = "Sign in at its terminal: open Terminal in the app, or run `codetap attach`.";

/** Without the blank rows around it and the indent that all rows share. */
export function trimBlock(lines: string[]): string[] {
  const block = lines.slice(lines.findIndex(Boolean), lines.findLastIndex(Boolean) + 1);
  const indent = Math.min(...block.filter(Boolean).map((line) => line.search(/\S/)));
  return block.map((line) => line.slice(indent));
}
