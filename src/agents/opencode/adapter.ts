import type { Adapter } from "../adapter.ts";
import { askVersion } from "../shared/version.ts";
import { openCodeAccounts } from "./accounts.ts";
import { OpenCodeDriver } from "./driver.ts";
import { MODES } from "./exchange.ts";
import { forkOpenCode } from "./fork.ts";
import { openCodeHistory } from "./history.ts";
import { planLaunch } from "./launch.ts";
import { openCodeMcp } from "./mcp.ts";
import { isGenerated } from "./project.ts";
import { openCodeTrim } from "./trim.ts";
import { openCodeSignIn, openCodeVariables } from "./variables.ts";
import { openCodeWorkspace } from "./workspace.ts";

/** It has no `headless`: `opencode run` streams nothing and ends a turn at its first request, so a run uses a session. */
export const openCode: Adapter = {
  id: "opencode",
  displayName: "OpenCode",
  look: { color: "#8b7fd6", mark: "▣" },
  capabilities: {
    effort: true,
    cost: true,
    modes: MODES,
    planMode: true,
    subagents: true,
    agentTeams: false,
    worktrees: false,
  },
  command: "opencode",
  isOptional: true,
  detect: askVersion,
  releases: {
    installCommand: "npm install -g opencode-ai",
    ownInstaller: { path: /\/\.opencode\/bin\//, upgradeCommand: "opencode upgrade" },
    oldest: "1.18.33",
    tested: "1.19.5",
  },
  settings: { modeAliases: { build: "ask" }, modelAliases: { opencode: null } },
  variables: openCodeVariables,
  history: openCodeHistory,
  signIn: openCodeSignIn,
  accounts: openCodeAccounts,
  readOnly: true,
  keepsUnansweredPrompt: true,
  trim: openCodeTrim,
  fork: forkOpenCode,
  mcpInstall: openCodeMcp,
  projectInit: openCodeWorkspace,
  isGenerated,
  plan: planLaunch,
  drive: (context) => new OpenCodeDriver(context),
};
