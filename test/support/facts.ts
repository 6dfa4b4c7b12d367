import type { AgentId, ExtraId } from "./agents.ts";
import { COPILOT_FACTS } from "./extra/copilot.ts";
import { OPENCODE_FACTS } from "./extra/opencode.ts";
import { QWEN_FACTS } from "./extra/qwen.ts";

type Facts = {
  /** The user's own hooks: their file in the home folder, two events, and where a review of them is noted. */
  hooks: { file: string; onPrompt: string; onStop: string; trustFile?: string };
  /** Where a plugin of the user's goes, for an agent that has those in place of hooks. */
  promptPlugin?: string;
  /** The keys that stop a turn at the desk, if one Escape does not. */
  stopKeys?: string[];
  /** The command that takes back the last turn at the desk with no question, where there is no `rewind`. */
  rewindsBy?: string;
  neverAsksTrust?: true;
  /** Its own commands run only from the list of completions. With a space after it, one is a prompt. */
  needsCompletion?: true;
  /** A picker at its desk stands in no message's way, and is no request. */
  keepsPickersToItself?: true;
  /** A denial also denies the other calls that wait for an answer. */
  deniesTheRest?: true;
  /** Its plan mode ends in a reply, and not in a plan to approve. */
  lacksPlans?: true;
  /** What its screen shows in plan mode, if not those words. */
  modeShows?: RegExp;
  /** It reads files with a tool, but is given a PDF's text. */
  getsPdfAsText?: true;
  /** The command that replaces the context with a summary. */
  compact: string;
  /**
   * Whether it says when a limit ends, and whether it then goes on by itself. Whether it says how much of
   * the plan is used, and saves that in its conversations.
   */
  limit: { hasReset: boolean; goesOn?: true; hasFigures?: true; savesFigures?: true };
  /** The commands with which a session goes on in a copy of its conversation, or in a new one. */
  forks: string[];
  /** A denied call ends the turn. */
  stopsOnDenial: boolean;
  /** Takes back the last turn at the desk. Each step types a line or presses a key, then sees this on the screen. */
  rewind: { line?: string; key?: string; shows: RegExp }[];
  /** An option of its last step, where only the screen tells of a rewind. */
  rewindDialog?: string;
  /** The choice in its trust dialog that ends it. With none, Escape does. */
  distrust?: RegExp;
  /** Only a folder with this file has to be trusted. */
  asksTrustFor?: string;
  /** It has no terminal. At the desk, it gets CodeTap's plain chat. */
  hasNoUi?: true;
  /** A project's skills, if they are not in a folder that is named after it. */
  skills?: string;
  lacksQuestions?: true;
  lacksEditMode?: true;
  /** A subagent outlasts the turn, and its end starts another. */
  hasBackgroundSubagents?: true;
  /** A subagent is part of its turn, which takes no message meanwhile. */
  waitsForSubagents?: true;
  /** A directive whose call it refuses by itself in the mode `yolo`. */
  refusedCall?: string;
  /** CodeTap runs its `/plan`. */
  hasOurPlanCommand?: true;
  /** It retries a 429 without end. */
  retriesForever?: true;
  /** Its file says whether a conversation began in its mode for scripts. */
  marksRuns?: true;
  /** The command that ends it. */
  quit: string;
  /** The arguments before a conversation's id that resume it in a process of its own. */
  resume: string[];
  /** Its `/resume` takes no id, and shows a list with the newest first. */
  resumesFromList?: true;
  /** How many characters of a conversation's id are in the name of its file. */
  idInFileName: number;
  /** What its model calls a tool of an MCP server. */
  mcpTool: (server: string, tool: string) => string;
  /** It does not list those tools in a request to its model. */
  hidesMcpTools?: true;
  /** Its tool that reads a file. With none, it reads in a shell, and leaves a mentioned file or a PDF to its model. */
  readTool?: string;
  /** That tool's argument, if it is not `file_path`. */
  pathArgument?: string;
  /** Its composer takes more `!` commands until Escape is pressed. */
  staysInShellMode?: true;
  /** It changes only a file that it has read. */
  readsBeforeEditing?: true;
  /** Its shell tool, where `run:` asks to leave a sandbox. */
  sandboxedShell?: string;
  /** The options with which a headless run may use a shell: ours, and the agent's own. */
  allowShell: { ours: string[]; own: string[] };
  /** Its shell tool refuses a folder with a double quote. */
  refusesQuotedFolders?: true;
  /** "Always" allows every command of a chain, and all edits by changing the mode. */
  grantsWidely?: true;
  /** The key that gives it more rights at the desk. With none, `/permissions` does. */
  raiseMode?: { key: string; shows: string };
  /** It trusts each of a project's hooks by itself, apart from the folder. */
  trustsEachHook?: true;
  /** It has no way to trust a folder without saving that. */
  savesTrust?: true;
  /** It says what a turn has cost. */
  tellsCost?: true;
  /** A headless turn prints a reply before it is whole. */
  streamsHeadless?: true;
  /** A reply that is not whole yet is only on its screen. */
  streamsOnScreen?: true;
  /** Messages are typed into its composer, which has a vim mode. */
  hasVimMode?: true;
  /** The call that ends a subagent, where a reply does not. */
  subagentEndsWith?: string;
  /** What it takes from the phone when it was started by hand. */
  byHand: { takesAnswers: boolean; takesMessages: boolean };
  /** What the user is told at its first launch. */
  firstLaunchSays?: string;
};

/** An extra agent may have no hooks, no UI and no file of its own. A suite that it joins allows for what is missing. */
export type ExtraFacts = Partial<Facts> & Pick<Facts, "limit" | "forks" | "stopsOnDenial" | "mcpTool" | "allowShell">;

/** Each is in the agent's file in `extra`. */
const EXTRA_FACTS = { opencode: OPENCODE_FACTS, copilot: COPILOT_FACTS, qwen: QWEN_FACTS } satisfies Partial<
  Record<ExtraId, ExtraFacts>
>;

/** How the agents differ, for the suites that they share. */
export const FACTS: Record<AgentId, Facts> & typeof EXTRA_FACTS = {
  ...EXTRA_FACTS,
  claude: {
    hooks: { file: ".claude/settings.json", onPrompt: "UserPromptSubmit", onStop: "Stop" },
    compact: "/compact",
    limit: { hasReset: true, goesOn: true, hasFigures: true },
    forks: ["/branch", "/clear"],
    stopsOnDenial: true,
    rewind: [
      { line: "/rewind", shows: /❯ \(current\)/ },
      { key: "Up", shows: /❯ say:dropped\s+No code changes/ },
      { key: "Enter", shows: /1\. Restore conversation/ },
    ],
    rewindDialog: "Restore conversation",
    distrust: /^No/,
    hasBackgroundSubagents: true,
    marksRuns: true,
    quit: "/exit",
    resume: ["--resume"],
    idInFileName: 36,
    mcpTool: (server, tool) => `mcp__${server}__${tool}`,
    readTool: "Read",
    readsBeforeEditing: true,
    allowShell: { ours: [], own: ["--", "--allowedTools", "Bash"] },
    raiseMode: { key: "BTab", shows: "manual mode on" },
    savesTrust: true,
    tellsCost: true,
    streamsHeadless: true,
    hasVimMode: true,
    byHand: { takesAnswers: true, takesMessages: false },
  },
  codex: {
    hooks: { file: ".codex/hooks.json", onPrompt: "UserPromptSubmit", onStop: "Stop", trustFile: ".codex/config.toml" },
    compact: "/compact",
    limit: { hasReset: true, hasFigures: true, savesFigures: true },
    forks: ["/fork"],
    stopsOnDenial: false,
    rewind: [
      { key: "Escape", shows: /esc again/i },
      { key: "Escape", shows: /(↵|enter).*(rewind|edit)/i },
    ],
    distrust: /^(No|Quit|Back)/,
    refusedCall: "run:touch refused",
    hasOurPlanCommand: true,
    marksRuns: true,
    quit: "/quit",
    resume: ["resume", "--no-daemon"],
    idInFileName: 36,
    mcpTool: (server, tool) => `mcp__${server}__${tool}`,
    hidesMcpTools: true,
    sandboxedShell: "exec_command",
    allowShell: { ours: ["--mode", "yolo"], own: [] },
    trustsEachHook: true,
    byHand: { takesAnswers: true, takesMessages: true },
  },
  gemini: {
    hooks: { file: ".gemini/settings.json", onPrompt: "BeforeAgent", onStop: "AfterAgent" },
    compact: "/compress",
    limit: { hasReset: false },
    forks: [],
    stopsOnDenial: true,
    rewind: [
      { line: "/rewind", shows: /● Stay at current position/ },
      { key: "Up", shows: /  Stay at current position/ },
      { key: "Enter", shows: /1\. Rewind conversation/ },
    ],
    retriesForever: true,
    waitsForSubagents: true,
    quit: "/quit",
    resume: ["--resume"],
    resumesFromList: true,
    idInFileName: 8,
    mcpTool: (server, tool) => `mcp_${server}_${tool}`,
    readTool: "read_file",
    allowShell: { ours: ["--mode", "yolo"], own: [] },
    refusesQuotedFolders: true,
    staysInShellMode: true,
    grantsWidely: true,
    raiseMode: { key: "C-y", shows: "YOLO" },
    streamsHeadless: true,
    streamsOnScreen: true,
    hasVimMode: true,
    subagentEndsWith: "complete_task",
    byHand: { takesAnswers: false, takesMessages: false },
    firstLaunchSays: "CodeTap added a Gemini CLI extension",
  },
};
