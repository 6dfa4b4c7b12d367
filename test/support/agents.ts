export const AGENTS = [
  { id: "claude", displayName: "Claude Code" },
  { id: "codex", displayName: "Codex" },
  { id: "gemini", displayName: "Gemini CLI" },
] as const;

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

/** On the screen of an agent that takes a prompt. */
export const READY = { claude: "manual mode on", codex: /GPT-\S+ \w+ · /, gemini: "Type your message" };

type Facts = {
  /** The user's own hooks: their file in the home folder, two events, and where a review of them is noted. */
  hooks: { file: string; onPrompt: string; onStop: string; trustFile?: string };
  /** The command that replaces the context with a summary. */
  compact: string;
  /** Whether it says when a limit ends, and the choice that ends the turn where it asks first. */
  limit: { hasReset: boolean; giveUp?: string };
  /** A denied call ends the turn. */
  stopsOnDenial: boolean;
  /** Takes back the last turn at the desk. Each step types a line or presses a key, then sees this on the screen. */
  rewind: { line?: string; key?: string; shows: RegExp }[];
  /** An option of its last step, where only the screen tells of a rewind. */
  rewindDialog?: string;
  /** The choice in its trust dialog that ends it. With none, Escape does. */
  distrust?: RegExp;
  /** A subagent outlasts the turn, and its end starts another. */
  hasBackgroundSubagents?: true;
  /** A directive whose call it refuses by itself in the mode `yolo`. */
  refusedCall?: string;
  /** CodeTap runs its `/plan`. */
  hasOurPlanCommand?: true;
  /** It retries a 429 without end. */
  retriesForever?: true;
};

/** How the agents differ, for the suites that they share. */
export const FACTS: Record<AgentId, Facts> = {
  claude: {
    hooks: { file: ".claude/settings.json", onPrompt: "UserPromptSubmit", onStop: "Stop" },
    compact: "/compact",
    limit: { hasReset: true },
    stopsOnDenial: true,
    rewind: [
      { line: "/rewind", shows: /❯ \(current\)/ },
      { key: "Up", shows: /  \(current\)/ },
      { key: "Enter", shows: /1\. Restore conversation/ },
    ],
    rewindDialog: "Restore conversation",
    distrust: /^No/,
    hasBackgroundSubagents: true,
  },
  codex: {
    hooks: { file: ".codex/hooks.json", onPrompt: "UserPromptSubmit", onStop: "Stop", trustFile: ".codex/config.toml" },
    compact: "/compact",
    limit: { hasReset: true },
    stopsOnDenial: false,
    rewind: [
      { key: "Escape", shows: /esc again/i },
      { key: "Escape", shows: /(↵|enter).*(rewind|edit)/i },
    ],
    distrust: /^(No|Quit|Back)/,
    refusedCall: "run:touch refused",
    hasOurPlanCommand: true,
  },
  gemini: {
    hooks: { file: ".gemini/settings.json", onPrompt: "BeforeAgent", onStop: "AfterAgent" },
    compact: "/compress",
    limit: { hasReset: false, giveUp: "Stop" },
    stopsOnDenial: true,
    rewind: [
      { line: "/rewind", shows: /● Stay at current position/ },
      { key: "Up", shows: /  Stay at current position/ },
      { key: "Enter", shows: /1\. Rewind conversation/ },
    ],
    retriesForever: true,
  },
};
