import type { Adapter } from "../adapter.ts";
import { historyInFiles } from "../conversation/history.ts";
import { askVersion } from "../shared/version.ts";
import { geminiAccounts } from "./accounts.ts";
import { GeminiDriver } from "./driver.ts";
import { openElsewhere } from "./elsewhere.ts";
import { isForgotten } from "./forgotten.ts";
import { forkGemini } from "./fork.ts";
import { geminiGuests } from "./guests.ts";
import { geminiHeadless } from "./headless.ts";
import { prepareGemini } from "./launch.ts";
import { geminiLeftovers } from "./leftovers.ts";
import { geminiMcp } from "./mcp.ts";
import { geminiFormat } from "./reader.ts";
import { geminiSaved } from "./saved.ts";
import { SIGN_IN_FIX, signInState } from "./sign-in.ts";
import { geminiTokens } from "./tokens.ts";
import { geminiTrim } from "./trim.ts";
import { forgetFolder, isTrusted } from "./trust.ts";
import { providerVariables, settingVariables } from "./variables.ts";
import { geminiWorkspace } from "./workspace.ts";

export const gemini: Adapter = {
  id: "gemini",
  displayName: "Gemini CLI",
  look: { color: "#4285f4", mark: "✦" },
  capabilities: {
    effort: false,
    cost: false,
    modes: ["plan", "ask", "edit", "yolo"],
    // Worktrees are an experiment that is off by default, and only a launch can ask for one.
    planMode: true,
    subagents: true,
    agentTeams: false,
    worktrees: false,
  },
  command: "gemini",
  detect: askVersion,
  releases: {
    installCommand: "npm install -g @google/gemini-cli",
    oldest: "0.61.0",
    tested: "0.72.0",
  },
  settings: {
    modeAliases: { default: "ask", auto_edit: "edit" },
    modelAliases: { gemini: null, "gemini-pro": "pro", "gemini-flash": "flash", "gemini-flash-lite": "flash-lite" },
    usualModels: ["pro", "flash", "flash-lite"],
  },
  variables: {
    markers: /^GEMINI_(CLI|CLI_IN_SHELL|CLI_NO_RELAUNCH|SESSION_ID|PROJECT_DIR|PLANS_DIR)$/,
    signature: { variable: "GEMINI_CLI", rank: 3 },
    home: ["GEMINI_CLI_HOME"],
    settings: settingVariables,
    provider: providerVariables,
  },
  history: {
    ...historyInFiles({ format: geminiFormat, saved: geminiSaved, tokens: geminiTokens }),
    isForgotten,
    openElsewhere,
  },
  trust: {
    has: isTrusted,
    forget: forgetFolder,
  },
  signIn: { fix: SIGN_IN_FIX, check: async ({ env }) => signInState(env) },
  accounts: geminiAccounts,
  readOnly: true,
  trim: geminiTrim,
  fork: forkGemini,
  byHand: geminiGuests,
  headless: geminiHeadless,
  mcpInstall: geminiMcp,
  projectInit: geminiWorkspace,
  leftovers: geminiLeftovers,
  plan: prepareGemini,
  drive: (context) => new GeminiDriver(context),
};
