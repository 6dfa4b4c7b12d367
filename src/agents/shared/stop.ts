import type { Screen } from "../../platform/tmux/screen.ts";
import type { AgentTerminal } from "../adapter.ts";

const STOP_MS = 3000;

/**
 * Presses Escape if a fresh look shows a running turn, and waits for the turn's end, since two Escapes in a row would
 * open the agent's rewind. In vim's insert mode, the first Escape only leaves that mode. `keys` are what the user has
 * bound in its place.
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
    // Some agents stop the turn with that same Escape, and need a moment to show it.
    if (await terminal.until(() => !isBusy(), 500)) return;
  }
  await terminal.press(...keys);
  await terminal.until(() => !isBusy(), STOP_MS);
}
