import type { Adapter } from "../../agents/adapter.ts";

type Capability = "planMode" | "subagents" | "agentTeams" | "worktrees";
/** Undefined is an MCP client that we do not know, which is taken to have none. */
type Agent = Pick<Adapter, "displayName" | "capabilities" | "projectInit"> | undefined;

interface Way {
  name: string;
  /** `tool` is the agent's tool for it, if the model has one. */
  using(tool: string | undefined): string;
  inline: string;
}

const withTool = (tool: string | undefined): string => (tool ? ` (\`${tool}\`)` : "");

/** In the order of the work. */
const WAYS: [Capability, Way][] = [
  [
    "planMode",
    {
      name: "plan mode",
      using: (tool) =>
        tool
          ? `For a change that spans several files, plan it in plan mode first${withTool(tool)}.`
          : "For a change that spans several files, ask the user to turn on plan mode, and plan it there first.",
      inline: "Before you edit anything, write your plan as a numbered list in your reply.",
    },
  ],
  [
    "worktrees",
    {
      name: "worktrees",
      using: (tool) =>
        `If the checkout holds other unfinished work, offer to move to a worktree of your own${withTool(tool)}.`,
      inline: "Work in this checkout, on one spec at a time, and leave changes that are not yours alone.",
    },
  ],
  [
    "subagents",
    {
      name: "subagents",
      using: (tool) => `Give a wide search of the code, or a review of your diff, to a subagent${withTool(tool)}.`,
      inline: "Search the code and review your diff yourself, one step after the other.",
    },
  ],
  [
    "agentTeams",
    {
      name: "agent teams",
      using: () => "Share criteria that touch different files among a team of agents, one owner for each.",
      inline: "Meet the criteria yourself, one at a time and in order, and prove each before the next.",
    },
  ],
];

/** How this agent carries a spec out: with each capability that it has, and inline for each that it lacks. */
export function waysOf(agent: Agent): string[] {
  const tools: Partial<Record<Capability, string>> = agent?.projectInit?.tools ?? {};
  return WAYS.map(([key, way]) => (agent?.capabilities[key] ? way.using(tools[key]) : way.inline));
}

export function warningFor(agent: Agent): string | undefined {
  const missing = WAYS.filter(([key]) => !agent?.capabilities[key]).map(([, { name }]) => name);
  if (missing.length === 0) return undefined;
  const list = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(missing);
  const lack = agent ? `${agent.displayName} has no ${list}` : `this client is not known to have ${list}`;
  return `Warning: ${lack}, so the steps below do that work inline and in sequence.`;
}
