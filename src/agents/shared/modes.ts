import type { Screen } from "../../platform/tmux/screen.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { AgentTerminal } from "../adapter.ts";

/** On a busy machine an agent can take seconds to show its new mode. */
const REDRAW_MS = 10_000;

/**
 * Presses a key that steps through modes until the wanted one shows. `modeOf` gives nothing without a composer, and then
 * no key is pressed: in a dialog, the same key can approve something.
 */
export async function cycleMode(
  terminal: AgentTerminal,
  modeOf: (screen: Screen) => string | undefined,
  wanted: string,
  keyFor: (current: string) => string | string[] | undefined,
): Promise<void> {
  const passed = new Set<string>();
  for (let mode = modeOf(await terminal.look()); mode !== wanted;) {
    if (!mode) throw new CodeTapError("conflict", "The agent is showing a dialog. Answer that first.");
    if (passed.has(mode)) {
      throw new CodeTapError("unsupported", `The agent cannot switch to ${wanted} now. Start a session in that mode.`);
    }
    passed.add(mode);
    const before: string = mode;
    const keys = keyFor(mode);
    if (!keys) throw noKeyFor("switches modes");
    await terminal.press(...[keys].flat());
    await terminal.until((screen) => (modeOf(screen) ?? before) !== before, REDRAW_MS);
    mode = modeOf(terminal.screen);
    if (mode === before)
      throw new CodeTapError("conflict", `The agent has stayed in ${mode}. Try again when it is idle.`);
  }
}

export function noKeyFor(what: string): CodeTapError {
  return new CodeTapError("unsupported", `The agent's key bindings have no key that ${what}. Bind one, and try again.`);
}

export function turnInTheWay(): CodeTapError {
  return new CodeTapError("conflict", "This agent switches models only between turns. Wait for this one, or stop it.");
}
