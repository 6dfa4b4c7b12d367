import type { Adapter } from "../adapter.ts";
import { ClaudeDriver } from "./driver.ts";
import { claudeGuests } from "./guests.ts";
import { claudeHeadless, isTrusted } from "./headless.ts";
import { claudeMcp } from "./mcp.ts";
import { prepareClaude } from "./launch.ts";
import { claudeFormat } from "./reader.ts";
import { claudeSaved } from "./saved.ts";
import { runningSessions } from "./session-file.ts";
import { checkSignIn } from "./sign-in.ts";
import { claudeTrim } from "./trim.ts";
import { providerVariables, settingVariables } from "./variables.ts";
import { claudeWorkspace } from "./workspace.ts";

export const claude: Adapter = {
  id: "claude",
  displayName: "Claude Code",
  look: { color: "#d97757", mark: "✳" },
  capabilities: {
    ...{ effort: true, cost: true, modes: ["plan", "dontAsk", "ask", "edit", "auto", "yolo"] },
    // Teams are an experiment that is off by default.
    ...{ planMode: true, subagents: true, agentTeams: false, worktrees: true },
  },
  command: "claude",
  installCommand: "npm install -g @anthropic-ai/claude-code",
  ownInstaller: { path: /\/claude\/(versions|local)\//, upgradeCommand: "claude update" },
  oldestVersion: "2.1.284",
  testedVersion: "2.1.358",
  modeAliases: { manual: "ask", default: "ask", acceptEdits: "edit", bypassPermissions: "yolo" },
  // With no model named, a resumed conversation keeps the one that it had.
  modelAliases: { claude: "default" },
  markers: /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|PROJECT_DIR|CODE_(SESSION_ID|ENTRYPOINT|CHILD_SESSION|MESSAGING_\w+)))$/,
  signature: { variable: "CLAUDECODE", rank: 1 },
  homeVariables: ["CLAUDE_CONFIG_DIR"],
  settingVariables,
  providerVariables,
  format: claudeFormat,
  saved: claudeSaved,
  trim: claudeTrim,
  guests: claudeGuests,
  headless: claudeHeadless,
  mcp: claudeMcp,
  workspace: claudeWorkspace,
  prepare: async (launch) => prepareClaude(launch),
  trusts: isTrusted,
  checkSignIn,
  drive: (context) => new ClaudeDriver(context),

  async openElsewhere(conversationId, { env }) {
    const holder = runningSessions(env).find(({ sessionId }) => sessionId === conversationId);
    return holder && `It is open in another Claude Code (process ${holder.pid}).`;
  },
};
