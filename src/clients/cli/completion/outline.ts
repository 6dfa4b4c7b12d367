import type { Command } from "commander";

export interface Word {
  word: string;
  about: string;
}

/** What may follow one command. */
export interface Level {
  /** Such as `codetap service install`. */
  path: string;
  commands: Word[];
  flags: Word[];
  /** The flags that take a value. With no choices, the shell offers files. */
  valued: { flag: string; choices: string[] }[];
  /** The choices of its argument. */
  choices: string[];
  takesSession: boolean;
}

/** Prints the ids of the live sessions. */
export const LIST_SESSIONS = "codetap completion --sessions 2>/dev/null";

/** The commands as they are defined. `known` has the choices of flags that are not checked by the parser. */
export function outline(command: Command, known: Record<string, string[]>, path = command.name()): Level[] {
  const help = command.createHelp();
  const [commands, options] = [help.visibleCommands(command), help.visibleOptions(command)];
  const [argument] = command.registeredArguments;
  const flagsOf = ({ short, long }: (typeof options)[number]): string[] => [short ?? [], long ?? []].flat();
  const level: Level = {
    path,
    commands: commands.map((child) => ({ word: child.name(), about: firstLine(child.description()) })),
    flags: options.flatMap((option) => flagsOf(option).map((word) => ({ word, about: firstLine(option.description) }))),
    valued: options
      .filter(({ required }) => required)
      .flatMap((option) => flagsOf(option).map((flag) => ({ flag, choices: option.argChoices ?? known[flag] ?? [] }))),
    choices: argument?.argChoices ?? [],
    // Deeper down, an id is a spec's or a task's.
    takesSession: argument?.name() === "id" && !command.parent?.parent,
  };
  const children = commands.filter((child) => command.commands.includes(child));
  return [level, ...children.flatMap((child) => outline(child, known, `${path} ${child.name()}`))];
}

function firstLine(text: string): string {
  return text.split("\n")[0] ?? "";
}
