// What a running server offers: models, agents and commands.
import { z } from "zod";
import type { Choices } from "../../protocol/session.ts";
import { listOf, maybe, maybeBoolean, maybeString } from "../conversation/lenient.ts";
import { PLAN_AGENT } from "./exchange.ts";
import type { Server } from "./server.ts";

const Model = z.object({
  name: z.string(),
  limit: z.object({ context: z.number() }),
  variants: maybe(z.record(z.string(), z.unknown())),
});
const Providers = z.object({
  providers: listOf(z.object({ id: z.string(), name: z.string(), models: z.record(z.string(), maybe(Model)) })),
});
const Rule = z.object({ permission: z.string(), pattern: z.string(), action: z.string() });
const Agents = listOf(z.object({ name: z.string(), mode: z.string(), hidden: maybeBoolean, permission: listOf(Rule) }));
const Commands = listOf(z.object({ name: z.string(), description: maybeString }));

export interface Offers {
  models: (Choices["models"][number] & { contextWindow: number })[];
  /** Those that take prompts, the default first. `leastMode` is what the user's own rules allow it in any mode. */
  agents: { name: string; leastMode: string }[];
}

export async function readOffers(server: Server): Promise<Offers> {
  const [providers, agents] = await Promise.all([server.get("/config/providers"), server.get("/agent")]);
  return {
    models: Providers.parse(providers).providers.flatMap((provider) =>
      Object.entries(provider.models).flatMap(([id, model]) => {
        if (!model) return [];
        const [label, efforts] = [`${model.name} (${provider.name})`, Object.keys(model.variants ?? {})];
        return { id: `${provider.id}/${id}`, label, efforts, contextWindow: model.limit.context };
      }),
    ),
    agents: Agents.parse(agents)
      .filter(({ mode, hidden }) => mode !== "subagent" && !hidden)
      .map(({ name, permission: rules }) => {
        const allows = (tool: string): boolean =>
          rules.findLast(
            ({ permission, pattern }) => pattern === "*" && [tool, ""].includes(permission.replace(/\*+$/, "")),
          )?.action === "allow";
        return {
          name,
          leastMode: allows("bash") ? "yolo" : allows("edit") ? "edit" : name === PLAN_AGENT ? "plan" : "ask",
        };
      }),
  };
}

export async function readCommands(server: Server): Promise<Choices["commands"]> {
  return Commands.parse(await server.get("/command")).map(({ name, description = "" }) => ({ name, description }));
}
