import { type Command, Option } from "commander";
import { VERSION } from "../../protocol/build.ts";
import { accountCommands } from "./commands/accounts.ts";
import { agentCommands } from "./commands/agents.ts";
import { certCommand } from "./commands/cert.ts";
import { checkpointCommands } from "./commands/checkpoints.ts";
import { completionCommand } from "./commands/completion.ts";
import { daemonCommands } from "./commands/daemon.ts";
import { deviceCommands } from "./commands/devices.ts";
import { forkCommands } from "./commands/fork.ts";
import { historyCommands } from "./commands/history.ts";
import { DETACH_HELP, launchCommands, resume } from "./commands/launch.ts";
import { listLive } from "./commands/live.ts";
import { lsCommand } from "./commands/ls.ts";
import { machineCommands } from "./commands/machines.ts";
import { moveCommand } from "./commands/move.ts";
import { previewCommand } from "./commands/preview.ts";
import { queueCommand } from "./commands/queue.ts";
import { requestCommands } from "./commands/requests.ts";
import { reviewCommands } from "./commands/review.ts";
import { runCommand } from "./commands/run.ts";
import { sendCommand } from "./commands/send.ts";
import { serviceCommands } from "./commands/service.ts";
import { sessionCommands } from "./commands/sessions.ts";
import { setupCommands } from "./commands/setup.ts";
import { shipCommands } from "./commands/ship.ts";
import { specCommands } from "./commands/spec.ts";
import { start } from "./commands/start.ts";
import { taskCommands } from "./commands/task.ts";
import { trimCommand } from "./commands/trim.ts";
import { uninstallCommand } from "./commands/uninstall.ts";
import { usageCommand } from "./commands/usage.ts";
import { HOST_HELP, INSECURE_HELP } from "./host.ts";
import type { AddressOptions } from "./host.ts";
import { UsageError } from "./output.ts";
import { addJsonOption, bareProgram, parse } from "./parse.ts";

interface RootOptions extends AddressOptions {
  resume?: string;
  continue?: boolean;
  active?: boolean;
  activeAll?: boolean;
  adapter?: string;
  json?: boolean;
}

const EXAMPLES = `
Examples:
  codetap                              start, and pair a phone
  codetap new "Fix the failing test"   start an agent here, in its own UI
  codetap send 3f9a "Now lint" --wait  send a message, and print the reply
  codetap run "Sum up this project"    one turn for a script, with no terminal
  codetap ls                           see what each agent has done
  codetap inbox                        see what needs an answer

State and config.json are in CODETAP_HOME (default ~/.codetap).
Exit status: 0 done, 1 failed, 2 wrong usage, 3 no answer that matches --schema.`;

export function runCli(args: string[]): Promise<void> {
  return parse(args, createProgram);
}

export function createProgram(agentArgs: string[]): Command {
  const program = bareProgram()
    .description(
      "Your coding agents, live on your phone and in your terminal at once.\nWith no command: start, and show the agents, the address and a pairing code.",
    )
    .version(VERSION)
    .helpCommand(true)
    .option("--host <address>", HOST_HELP)
    .option("--insecure", INSECURE_HELP)
    .addOption(new Option("--tailscale", "serve HTTPS inside your tailnet; this is remembered").conflicts("publicUrl"))
    .option("--public-url <url>", "the address of your own reverse proxy; this is remembered until you give `off`")
    .addOption(
      new Option("--resume <id>", "resume a saved session, and attach to it").conflicts([
        "continue",
        "active",
        "activeAll",
      ]),
    )
    .addOption(
      new Option(
        "--continue",
        "attach to this project's latest live session, or else resume its newest saved one",
      ).conflicts(["active", "activeAll"]),
    )
    .option("-a, --active", "list the live sessions of this project")
    .option("-A, --active-all", "list all live sessions")
    .option("--adapter <id>", "with -a, -A or --continue: only sessions of this agent")
    .option("--detach", `with --resume or --continue: ${DETACH_HELP}`)
    .option("--force", "with --resume or --continue: resume even if the conversation may be open elsewhere")
    .option("--here", "with --resume: resume in this folder, if the conversation's own folder is gone")
    .addHelpText("after", EXAMPLES);

  launchCommands(program, agentArgs);
  lsCommand(program);
  forkCommands(program, agentArgs);
  sessionCommands(program);
  historyCommands(program);
  sendCommand(program);
  queueCommand(program);
  checkpointCommands(program);
  moveCommand(program);
  previewCommand(program);
  runCommand(program, agentArgs);
  requestCommands(program);
  reviewCommands(program);
  shipCommands(program);
  taskCommands(program, agentArgs);
  trimCommand(program);
  usageCommand(program);
  specCommands(program);
  accountCommands(program);
  deviceCommands(program);
  certCommand(program);
  machineCommands(program);
  daemonCommands(program);
  agentCommands(program, agentArgs);
  setupCommands(program);
  serviceCommands(program);
  uninstallCommand(program);
  completionCommand(program);
  addJsonOption(program);

  program.hook("preSubcommand", (_, command) => {
    const own = command.options.map((option) => option.attributeName());
    refuseOtherOptions(program, own, `\`codetap ${command.name()}\``);
  });
  return program.allowExcessArguments().action((options: RootOptions) => {
    if (program.args.length > 0)
      throw new UsageError(`There is no command "${program.args[0]}". \`codetap --help\` lists them.`);
    if (options.resume !== undefined || options.continue) {
      refuseOtherOptions(
        program,
        ["resume", "continue", "adapter", "detach", "force", "here"],
        "--resume or --continue",
      );
      return resume(program, options.resume);
    }
    if (options.active || options.activeAll) {
      refuseOtherOptions(program, ["active", "activeAll", "adapter"], "-a or -A");
      return listLive(options.activeAll === true, options);
    }
    refuseOtherOptions(
      program,
      ["host", "insecure", "tailscale", "publicUrl"],
      "`codetap` alone. To start an agent, use `codetap new`",
    );
    const { host, insecure, tailscale, publicUrl } = options;
    return start(program, { host, insecure, tailscale, publicUrl });
  });
}

/** The top level takes the options of several actions. One that would do nothing is a mistake. */
function refuseOtherOptions(program: Command, taken: string[], action: string): void {
  const others = Object.keys(program.opts()).filter((name) => name !== "json" && !taken.includes(name));
  const stray = program.options.find((option) => others.includes(option.attributeName()));
  if (stray) throw new UsageError(`${stray.long} does not go with ${action}.`);
}
