import type { Env } from "./sandbox.ts";
import type { World } from "./world.ts";

export const KEY_VARIABLE = {
  claude: "ANTHROPIC_API_KEY",
  codex: "SCRIPTED_API_KEY",
  gemini: "GEMINI_API_KEY",
  opencode: "OPENCODE_SCRIPTED_KEY",
};

/** An account drops the profile's address along with its key, so each needs that of the scripted model. */
export function modelAddress({ model }: World, agent: keyof typeof KEY_VARIABLE): Env {
  const addresses: Record<typeof agent, Env> = {
    claude: { ANTHROPIC_BASE_URL: model.url },
    codex: {},
    opencode: {},
    gemini: { GOOGLE_GEMINI_BASE_URL: model.url },
  };
  return addresses[agent];
}

export function keyOf(name: string): string {
  return `sk-made-up-key-of-the-account-${name}`;
}

export async function addAccount(world: World, agent: keyof typeof KEY_VARIABLE, name: string): Promise<string> {
  const env = { ...modelAddress(world, agent), [KEY_VARIABLE[agent]]: keyOf(name) };
  return (await world.api.accounts.add({ name, adapter: agent, env })).home;
}

/** The keys of the model calls whose newest prompt ends so. */
export function keysFor({ model }: World, prompt: string): string[] {
  const calls = model.requests.filter(({ prompts }) => prompts.at(-1)?.trim().endsWith(prompt));
  return [...new Set(calls.flatMap(({ keys }) => keys))];
}
