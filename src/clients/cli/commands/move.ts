import type { Command } from "commander";
import { launchEnv } from "../../../platform/home.ts";
import { withAccount } from "../../../protocol/account-text.ts";
import type { MoveBody, MovePlan } from "../../../protocol/move.ts";
import { plainText } from "../../../protocol/text.ts";
import { ACCOUNT_HELP } from "../launch-options.ts";
import { findSession, ID_HELP } from "../names.ts";
import { report, shortId, withFlags } from "../output.ts";

export function moveCommand(program: Command): void {
  program
    .command("move")
    .description("go on with another agent or account, in the same session")
    .argument("<id>", ID_HELP)
    .option("--adapter <id>", "the agent, or `auto` for the one in the fallback list that has most of its plan left")
    .option("--account <name>", ACCOUNT_HELP)
    .option("--model <model>", "the model, by the new agent's name for it")
    .option("--trust", "trust the session's folder for the new agent")
    .option("--force", "move even if that ends a background command or drops a draft in the terminal")
    .option("--preview", "print what the new agent would be sent, and change nothing")
    .addHelpText(
      "after",
      `
A session moves between turns. The new agent gets this shell's variables, unless
the shell is in another project. The earlier conversation goes to the archive.`,
    )
    .action(async (id: string, _options, command: Command) => {
      const { adapter, account, model, trust, force, preview } = command.optsWithGlobals<
        MoveBody & { preview?: true }
      >();
      const { api, session } = await findSession(id, { stakes: "acts" });
      const target = { adapter, account, model };
      if (preview) {
        const plan = await api.movePlan(session.sessionId, target);
        return report(command, plan, () => renderPlan(plan));
      }
      const moved = await api.move(session.sessionId, { ...target, trust, force, env: launchEnv() }).catch(withFlags);
      const where = withAccount(moved.adapter, moved.account);
      await report(command, moved, () => `${shortId(moved.sessionId)} goes on with ${where}.`);
    });
}

function renderPlan({ adapter, account, permissionMode, handover, warnings }: MovePlan): string {
  const where = `${withAccount(adapter, account)}${permissionMode ? `, in the mode ${permissionMode},` : ""}`;
  const what = handover
    ? `would get this with its next prompt:\n\n${handover}`
    : "would get the conversation as it is.";
  return plainText([...warnings, `${where} ${what}`].join("\n"));
}
