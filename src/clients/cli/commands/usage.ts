import { type Command, Option } from "commander";
import { GROUP_KEYS, type Grouping } from "../../../protocol/usage-totals.ts";
import { connect } from "../daemon-control.ts";
import { positiveCount } from "../option-values.ts";
import { agentLabels, note, report } from "../output.ts";
import { renderUsage } from "../render/usage.ts";

const PATIENCE_MS = 1000;

export function usageCommand(program: Command): void {
  program
    .command("usage")
    .description("show how much of each plan is used, and tokens by day, project, agent and model")
    .option("--days <count>", "how many days to cover, including today", positiveCount, 30)
    .addOption(new Option("--by <what>", "print only this table of tokens").choices(Object.keys(GROUP_KEYS)))
    .action(async ({ days, by }: { days: number; by?: Grouping }, command: Command) => {
      const api = await connect();
      const slow = setTimeout(() => process.stderr.isTTY && note("Counting your conversations…"), PATIENCE_MS);
      const usage = await api.usage({ days, wait: true }).finally(() => clearTimeout(slow));
      await report(command, usage, async () => renderUsage(usage, await agentLabels(api), by));
    });
}
