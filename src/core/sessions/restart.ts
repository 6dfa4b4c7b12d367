import type { Driver } from "../../agents/adapter.ts";
import type { Terminal } from "../../platform/tmux/terminal.ts";
import { oneLine } from "../../protocol/text.ts";

const COMMAND_LENGTH = 80;

/** What restarting an agent would cost now, as sentences for the user. */
export async function restartWarnings(driver: Driver, terminal: Terminal | undefined): Promise<string[]> {
  await terminal?.look().catch(() => undefined);
  const { commands = [], wakeUps = [], hasDraft } = (await driver.unfinished?.()) ?? {};
  const quoted = (text: string): string => `\`${oneLine(text, COMMAND_LENGTH).replaceAll("`", "'")}\``;
  const costs = [
    ...commands.map((command) => `The restart ends the background command ${quoted(command)}.`),
    ...wakeUps.map((prompt) => `The restart may drop the scheduled prompt ${quoted(prompt)}.`),
    ...(hasDraft ? ["The restart drops the draft at the terminal."] : []),
  ];
  return [...new Set(costs)];
}
