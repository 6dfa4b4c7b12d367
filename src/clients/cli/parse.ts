// How any command line is read, whichever commands have been loaded for it.
import { Command, CommanderError } from "commander";
import { plainText } from "../../protocol/text.ts";

/** `createProgram` is given what followed `--`. */
export async function parse(args: string[], createProgram: (agentArgs: string[]) => Command): Promise<void> {
  // Commander would take the agent's arguments as more words of the prompt.
  const dashes = args.indexOf("--");
  const name = args.find((arg, at) => !arg.startsWith("-") && args[at - 1] !== "--adapter");
  const split =
    dashes >= 0 &&
    (["new", "run", "fork", "agents"].includes(name ?? "") ||
      (name === "task" && args[args.indexOf(name) + 1] === "new"));
  const program = createProgram(split ? args.slice(dashes + 1) : []);
  await program.parseAsync(split ? args.slice(0, dashes) : args, { from: "user" }).catch((error: unknown) => {
    if (!(error instanceof CommanderError)) throw error;
    // Commander has printed its own message.
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  });
}

export function bareProgram(): Command {
  return (
    new Command("codetap")
      .enablePositionalOptions()
      .exitOverride()
      .configureOutput({ outputError: (text, write) => write(plainText(text).replace(/^error:/, "codetap:")) })
      // Commander's own terms are so wide that it gives up wrapping in 80 columns.
      .configureHelp({ subcommandTerm: nameAndArguments })
      .showHelpAfterError("Add --help to see how it is used.")
  );
}

export function addJsonOption(command: Command): void {
  command.option("--json", "print JSON");
  command.commands.forEach(addJsonOption);
}

function nameAndArguments(command: Command): string {
  const terms = command.registeredArguments.map((argument) => {
    const name = `${argument.name()}${argument.variadic ? "..." : ""}`;
    return argument.required ? `<${name}>` : `[${name}]`;
  });
  return [command.name(), ...terms].join(" ");
}
