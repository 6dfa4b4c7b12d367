import type { Screen } from "../../platform/tmux/screen.ts";
import type { AgentTerminal } from "../adapter.ts";

const STOP_MS = 3000;

/**
 * Presses Escape for a turn that a fresh look shows to be running, and waits for its end, since two in a row open the
 * agent's rewind. In vim's insert mode the first only leaves that mode. `keys` are what the user has bound in its place.
 */
export async function escapeTurn(
  terminal: AgentTerminal,
  isBusy: () => boolean,
  inInsertMode: (screen: Screen) => boolean,
  keys = ["Escape"],
): Promise<void> {
  const screen = await terminal.look();
  if (!isBusy()) return;
  if (keys.join() === "Escape" && inInsertMode(screen)) {
    await terminal.press("Escape");
    await terminal.until((next) => !inInsertMode(next), STOP_MS);
    // One that does both with one key needs a moment to show it.
    if (await terminal.until(() => !isBusy(), 500)) return;
  }
  await terminal.press(...keys);
  await terminal.until(() => !isBusy(), STOP_MS);
}
