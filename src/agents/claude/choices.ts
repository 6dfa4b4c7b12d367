import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Choices } from "../../protocol/session.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Launch } from "../adapter.ts";

const Model = z.object({
  value: z.string(),
  resolvedModel: z.string().optional(),
  displayName: z.string(),
  supportedEffortLevels: z.array(z.string()).catch([]),
});
const Offer = z.object({
  models: z.array(Model),
  commands: z.array(z.object({ name: z.string(), description: z.string().catch("") })),
});
export type Offer = z.infer<typeof Offer>;
const Reply = z.object({ response: z.object({ response: Offer }) });

/** Asks a short-lived headless Claude, which calls no model, runs no hook and saves nothing. */
export async function askOffer({ binary, cwd, env }: Launch): Promise<Offer> {
  const quiet = ["--settings", '{"disableAllHooks":true}', "--strict-mcp-config", "--no-session-persistence"];
  const argv = [binary, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", ...quiet];
  const input = `${JSON.stringify({ type: "control_request", request_id: "1", request: { subtype: "initialize" } })}\n`;
  const { stdout, stderr } = await runProgram({ argv, cwd, env }, { input });
  const reply = stdout
    .split("\n")
    .map((line) => Reply.safeParse(parseJson(line)).data)
    .find(Boolean);
  if (!reply) throw new CodeTapError("agent_failed", `Claude Code did not list its models. ${oneLine(stderr, 200)}`);
  return reply.response.response;
}

/** A model goes by the id that the status line reports, so that the current one can be found in the list. */
export function toChoices(offer: Offer, modes: string[]): Choices {
  const named = offer.models.filter((model) => model.value !== "default");
  return {
    models: named.map((model) => ({
      id: model.resolvedModel ?? model.value,
      label: model.displayName,
      efforts: model.supportedEffortLevels,
    })),
    modes,
    commands: offer.commands
      .filter(({ name }) => !name.startsWith("_"))
      .map(({ name, description }) => ({ name, description: oneLine(description, 120) })),
  };
}
