import type { Command } from "commander";
import { plainText } from "../../../protocol/text.ts";
import { withWholePath } from "../../api/agent-command.ts";
import { connect } from "../daemon-control.ts";
import { report, UsageError, wrap } from "../output.ts";
import { renderAgents, renderProblems } from "../render/agents.ts";

const HOW_TO_ADD = "To add any agent that speaks ACP: codetap agents add NAME -- COMMAND...";

/** `agentCommand` is what followed `--`. */
export function agentCommands(program: Command, agentCommand: string[]): void {
  const agents = program.command("agents").description("list the agents, and add any that speaks ACP");

  agents
    .command("list", { isDefault: true })
    .description("list the agents, and how to add those that are missing; `list` may be left out")
    .action(async (_options, command: Command) => {
      const adapters = await (await connect()).adapters();
      await report(command, adapters, () =>
        [renderAgents(adapters), ...renderProblems(adapters), HOW_TO_ADD].join("\n\n"),
      );
    });

  agents
    .command("add")
    .description("add an agent by the command that starts its ACP server")
    .usage("[options] <name> -- <command...>")
    .argument("<name>", "the name that --adapter will take, such as goose")
    .allowExcessArguments()
    .action(async (id: string, _options, command: Command) => {
      if (agentCommand.length === 0 || command.args.length > 1)
        throw new UsageError("Give its command after two dashes, as in `codetap agents add goose -- goose acp`.");
      const added = await (await connect()).addAdapter({ id, command: withWholePath(agentCommand) });
      const next = `Added "${id}". To use it: \`codetap new --adapter ${id}\``;
      await report(command, added, () => [next, wrap(plainText(added.caution ?? ""))].join("\n").trim());
    });

  agents
    .command("remove")
    .description("remove an agent that you have added; its sessions stay")
    .argument("<name>")
    .action(async (id: string, _options, command: Command) => {
      const removed = await (await connect()).removeAdapter(id);
      const later = "Its running sessions go on. To resume the others, add it again.";
      await report(command, removed, () => wrap(`Removed "${id}". ${later}`));
    });
}
