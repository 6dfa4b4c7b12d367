import type { Choices } from "../../../../../protocol/session.ts";

export type Command = Choices["commands"][number];

/** The agent's own picker would open in its terminal, so this one is ours. */
const MODEL: Command = { name: "model", description: "Switch model, effort or mode" };

/** For `/model`: the name after it, which may be empty. Some agents would make that the user's default for good. */
export function modelCommand(text: string): { model: string } | undefined {
  const match = /^\/model(?:\s+(?:set\s+)?(.*))?$/s.exec(text.trim());
  return match ? { model: match[1] ?? "" } : undefined;
}

/** What follows the slash, while the draft is only a command's name. */
export function typedCommand(draft: string): string | undefined {
  return /^\/([^\s/]*)$/.exec(draft)?.[1];
}

/** The exact name, then those that start with it, then those that contain it. */
export function matchCommands(offered: readonly Command[], typed: string): Command[] {
  const wanted = typed.toLowerCase();
  const rank = ({ name }: Command): number => {
    const lower = name.toLowerCase();
    return lower === wanted ? 0 : lower.startsWith(wanted) ? 1 : 2;
  };
  return [MODEL, ...offered.filter(({ name }) => name !== MODEL.name)]
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .toSorted((a, b) => rank(a) - rank(b));
}
