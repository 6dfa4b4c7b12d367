/** Every world has these on its PATH, unless it names its agents. */
export const AGENTS = [
  { id: "claude", displayName: "Claude Code" },
  { id: "codex", displayName: "Codex" },
  { id: "gemini", displayName: "Gemini CLI" },
] as const;

/** Only a world that names one of these has it. They are pinned in `test/agents/extra`. */
export const EXTRA_AGENTS = [
  { id: "opencode", displayName: "OpenCode" },
  { id: "copilot", displayName: "Copilot CLI" },
  { id: "qwen", displayName: "Qwen Code" },
] as const;

export const EXTRA_IDS: readonly string[] = EXTRA_AGENTS.map(({ id }) => id);

export const ACP_AGENTS = ["copilot", "qwen"] as const;

/** Under `npm run test:full`, which adds the variants of scenarios that `npm test` has once. */
export const IS_FULL = process.env.TEST_MATRIX === "full";

/** The variants of one scenario: all under `npm run test:full`, and the first alone under `npm test`. */
export function variants<const T>(all: readonly T[]): T[] {
  return all.slice(0, IS_FULL ? undefined : 1);
}

/** Those that scenarios run on. */
export const MATRIX = variants(AGENTS);

/** For a scenario of the app that needs one agent only. Gemini CLI takes seconds to start, so `npm test` takes another. */
export const ANY_AGENT = IS_FULL ? "gemini" : "claude";

export type AgentId = (typeof AGENTS)[number]["id"];
export type ExtraId = (typeof EXTRA_AGENTS)[number]["id"];
export type AnyAgentId = AgentId | ExtraId;
export type NamedAgent<Id extends AnyAgentId = AnyAgentId> = { id: Id; displayName: string };

export function named<Id extends AnyAgentId>(id: Id): NamedAgent<Id> {
  return { id, displayName: [...AGENTS, ...EXTRA_AGENTS].find((agent) => agent.id === id)!.displayName };
}

/** `MATRIX`, and under `npm run test:full` these too. A scenario names the extra agents that it applies to. */
export function matrixWith<Extra extends ExtraId = never>(...also: Extra[]): NamedAgent<AgentId | Extra>[] {
  return [...MATRIX, ...(IS_FULL ? also.map(named) : [])];
}

/** On the screen of an agent that takes a prompt. */
export const READY = {
  claude: "manual mode on",
  codex: /GPT-\S+ \w+ · /,
  gemini: "Type your message",
  opencode: "Scripted One",
};
