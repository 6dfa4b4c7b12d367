import type { Adapter } from "../adapter.ts";
import { historyInFiles } from "../conversation/history.ts";
import { askVersion } from "../shared/version.ts";
import { claudeAccounts } from "./accounts.ts";
import { ClaudeDriver } from "./driver.ts";
import { forkClaude } from "./fork.ts";
import { claudeGuests } from "./guests.ts";
import { claudeHeadless } from "./headless.ts";
import { prepareClaude } from "./launch.ts";
import { claudeMcp } from "./mcp.ts";
import { claudeFormat } from "./reader.ts";
import { claudeSaved } from "./saved.ts";
import { runningSessions } from "./session-file.ts";
import { checkSignIn } from "./sign-in.ts";
import { claudeTokens } from "./tokens.ts";
import { claudeTrim } from "./trim.ts";
import { isTrusted } from "./trust.ts";
import { providerVariables, settingVariables } from "./variables.ts";
import { claudeWorkspace } from "./workspace.ts";

export const claude: Adapter = {
  id: "claude",
  displayName: "Claude Code",
  look: { color: "#d97757", mark: "✳" },
  capabilities: {
    effort: true,
    cost: true,
    modes: ["plan", "dontAsk", "ask", "edit", "auto", "yolo"],
    // Teams are an experiment that is off by default.
    planMode: true,
    subagents: true,
    agentTeams: false,
    worktrees: true,
  },
  command: "claude",
  detect: askVersion,
  releases: {
    installCommand: "npm install -g @anthropic-ai/claude-code",
    ownInstaller: { path: /\/claude\/(versions|local)\//, upgradeCommand: "claude update" },
    oldest: "2.1.284",
    tested: "2.1.358",
  },
  settings: {
    modeAliases: { manual: "ask", default: "ask", acceptEdits: "edit", bypassPermissions: "yolo" },
    // With no model named, a resumed conversation keeps the one that it had.
    modelAliases: { claude: "default" },
    usualModels: ["opus", "sonnet", "haiku"],
  },
  variables: {
    markers:
      /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|PROJECT_DIR|CODE_(SESSION_ID|ENTRYPOINT|CHILD_SESSION|MESSAGING_\w+)))$/,
    signature: { variable: "CLAUDECODE", rank: 1 },
    home: ["CLAUDE_CONFIG_DIR"],
    settings: settingVariables,
    provider: providerVariables,
  },
  history: {
    ...historyInFiles({ format: claudeFormat, saved: claudeSaved, tokens: claudeTokens }),

    async openElsewhere(conversationId, { env }) {
      const holder = runningSessions(env).find(({ sessionId }) => sessionId === conversationId);
      return holder && `It is open in another Claude Code (process ${holder.pid}).`;
    },
  },
  trust: {
    has: isTrusted,
  },
  signIn: { fix: "Run `claude auth login`.", check: checkSignIn },
  accounts: claudeAccounts,
  limits: { given: "Claude Code gives one to a subscriber, with each reply in a session that CodeTap started." },
  readOnly: true,
  keepsUnansweredPrompt: true,
  trim: claudeTrim,
  fork: forkClaude,
  byHand: claudeGuests,
  headless: claudeHeadless,
  mcpInstall: claudeMcp,
  projectInit: claudeWorkspace,
  plan: (launch) => prepareClaude(launch),
  drive: (context) => new ClaudeDriver(context),
};
