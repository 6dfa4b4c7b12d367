import type { Choices } from "../../../../../protocol/session.ts";
import { storageSlot } from "../../../lib/storage.ts";

export type Command = Choices["commands"][number];

/** CodeTap handles `/model` itself, since the agent's own picker would open in its terminal. */
const MODEL: Command = { name: "model", description: "Switch model, effort or mode" };

/** The commands that are most useful on a phone, under each agent's name for them. */
const USEFUL = "model compact compress clear new plan review code-review context usage stats init".split(" ");
const MOST_RECENT = 5;
const INTERNAL_NAME = /^(?:_|heapdump$|debug-config$|workflow-launch-exec$)/;
const GONE_OR_DEBUGGING = /^[([](?:removed|deprecated|internal)\b|^(?:renamed to \/|enable debug logging)/i;

/**
 * Parses `/model NAME`, whose name may be empty. Sent as text, some agents would make it the user's lasting default.
 */
export function modelCommand(text: string): { model: string } | undefined {
  const match = /^\/model(?:\s+(?:set\s+)?(.*))?$/s.exec(text.trim());
  return match ? { model: match[1] ?? "" } : undefined;
}

/** What follows the slash, while the draft is only a command's name. */
export function typedCommand(draft: string): string | undefined {
  return /^\/([^\s/]*)$/.exec(draft)?.[1];
}

/** The commands that this device has sent to an agent, newest first. */
export function recentCommands(adapter: string): string[] {
  return storageSlot(`commands.${adapter}`).read()?.split(" ") ?? [];
}

export function noteCommand(adapter: string, text: string): void {
  const name = /^\/([^\s/]+)(?:\s|$)/.exec(text.trim())?.[1];
  if (!name) return;
  const names = [name, ...recentCommands(adapter).filter((other) => other !== name)];
  storageSlot(`commands.${adapter}`).write(names.slice(0, MOST_RECENT).join(" "));
}

/** The exact name, then those that start with it, then those that contain it; in each, the recent and the useful first. */
export function matchCommands(offered: readonly Command[], typed: string, recent: readonly string[] = []): Command[] {
  const wanted = typed.toLowerCase();
  const rank = ({ name }: Command): number => {
    const lower = name.toLowerCase();
    return lower === wanted ? 0 : lower.startsWith(wanted) ? 1 : 2;
  };
  const favoured = [...recent, ...USEFUL];
  const place = ({ name }: Command): number => (favoured.includes(name) ? favoured.indexOf(name) : favoured.length);
  return [MODEL, ...offered.filter(({ name }) => name !== MODEL.name)]
    .filter((command) => command.name.toLowerCase().includes(wanted) && (rank(command) === 0 || !isClutter(command)))
    .toSorted((a, b) => rank(a) - rank(b) || place(a) - place(b));
}

/** Hides internal and removed commands. It goes mostly by the description, since a user's command may have any name. */
function isClutter({ name, description }: Command): boolean {
  return INTERNAL_NAME.test(name) || GONE_OR_DEBUGGING.test(description);
}
