import { Option } from "commander";
import type { Command } from "commander";
import { CodeTapError } from "../../../protocol/errors.ts";
import { formatBytes, oneLine, plainText } from "../../../protocol/text.ts";
import { describeJob, describeTotal } from "../../../protocol/trim-text.ts";
import type { TrimJob, TrimListing } from "../../../protocol/trim.ts";
import type { Api } from "../../api/api.ts";
import { outcomeOf } from "../../api/jobs.ts";
import { findSession, ID_HELP } from "../names.ts";
import { positiveCount } from "../option-values.ts";
import { note, report, shortId, style, table, wantsJson } from "../output.ts";

interface Options {
  all?: boolean;
  item?: string[];
  undo?: boolean;
  cancel?: boolean;
  force?: boolean;
  wait: boolean;
  limit: number;
}

const SUMMARY_LENGTH = 60;

export function trimCommand(program: Command): void {
  program
    .command("trim")
    .description("list the heaviest tool calls in an agent's context, or drop their output")
    .argument("<id>", ID_HELP)
    .addHelpText(
      "after",
      "\nA trim or an undo costs the prompt cache, and with some models their earlier thinking.\nThe list says which.",
    )
    .addOption(new Option("--all", "trim every tool call").conflicts(["item", "undo", "cancel"]))
    .addOption(new Option("--item <item...>", "trim these calls").conflicts(["undo", "cancel"]))
    .addOption(new Option("--undo", "put back what the last trim took out").conflicts("cancel"))
    .addOption(new Option("--cancel", "cancel the trim or undo that waits").conflicts("force"))
    .option(
      "--force",
      "restart the agent even if that ends a background command; given alone, it allows the trim that waits",
    )
    .option("--no-wait", "return while the trim still waits for the agent to be idle")
    .option("--limit <count>", "how many calls to list", positiveCount, 20)
    .action(async (id: string, options: Options, command: Command) => {
      const { api, session } = await findSession(id, { stakes: "acts" });
      const { sessionId } = session;
      const sayHow = (error: unknown): never => {
        throw withFlag(error, shortId(sessionId));
      };
      const begun = await begin(api, sessionId, options)?.catch(sayHow);
      if (!begun) {
        const listing = await api.trim.list(sessionId, options.limit);
        return report(command, listing, () => renderListing(listing, shortId(sessionId)));
      }
      // An agent that waited for the end of its own turn would wait for ever.
      const waits = begun.state === "waiting" && options.wait && !process.env.CODETAP_LAUNCH;
      if (waits && !begun.needsConsent && !wantsJson(command))
        note(`${describeJob(begun)} To cancel: codetap trim ${shortId(sessionId)} --cancel`);
      const job = waits ? await outcomeOf(api.trim, sessionId).catch(sayHow) : begun;
      await report(command, job, () => renderJob(job, shortId(sessionId)));
    });
}

function begin(api: Api, id: string, { all, item, undo, cancel, force }: Options): Promise<TrimJob> | undefined {
  if (all || item) return api.trim.start(id, { all, items: item, force });
  if (undo) return api.trim.undo(id, { force });
  if (cancel) return api.trim.cancel(id);
  return force ? api.trim.allow(id) : undefined;
}

/** A refusal up front is run again with the flag; a job that waits needs only the flag. */
function withFlag(error: unknown, id: string): unknown {
  if (!(error instanceof CodeTapError) || error.code !== "needs_consent") return error;
  const refusal = error.message.replace(/force it\.$/, "add --force.");
  return new CodeTapError(error.code, refusal === error.message ? withChoices(refusal, id) : refusal);
}

function withChoices(text: string, id: string): string {
  return `${text}\nTo go on: codetap trim ${id} --force\nTo cancel: codetap trim ${id} --cancel`;
}

function renderJob(job: TrimJob, id: string): string {
  const text = plainText(describeJob(job));
  if (job.needsConsent) return withChoices(text, id);
  return job.state === "done" && job.trimmed?.calls ? `${text}\nTo undo: codetap trim ${id} --undo` : text;
}

function renderListing({ calls, total, undoable, cost, warnings, inheritsFrom, job }: TrimListing, id: string): string {
  const rows = calls.map((call) => [
    formatBytes(call.bytes).padStart(7),
    oneLine(call.id, 200),
    oneLine(call.summary === call.name ? call.name : `${call.name}: ${call.summary}`, SUMMARY_LENGTH),
  ]);
  const head = ["   SIZE", "ITEM", "CALL"].map((title) => style("dim", title));
  const offer = [
    ...(total.calls > calls.length ? [style("dim", `… and ${total.calls - calls.length} more; raise --limit`)] : []),
    "",
    `${describeTotal(total)} can be trimmed.`,
    ...(cost ? [plainText(cost)] : []),
    `To trim: codetap trim ${id} --all, or --item ITEM...`,
    ...warnings.map((warning) => style("yellow", plainText(warning))),
  ];
  return [
    ...(calls.length > 0 ? [table([head, ...rows]), ...offer] : ["The agent's context has no tool output to trim."]),
    ...(inheritsFrom ? [`Its start is in another conversation's file: codetap trim ${plainText(inheritsFrom)}`] : []),
    ...(job && job.state !== "done" && job.state !== "cancelled" ? [style("yellow", renderJob(job, id))] : []),
    ...(undoable > 0 ? [`To undo the last trim: codetap trim ${id} --undo`] : []),
  ].join("\n");
}
