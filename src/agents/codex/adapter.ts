import fs from "node:fs";
import { join } from "node:path";
import { readText } from "../../platform/files.ts";
import type { Adapter } from "../adapter.ts";
import { historyInFiles } from "../conversation/history.ts";
import { askVersion } from "../shared/version.ts";
import { codexAccounts } from "./accounts.ts";
import { CodexDriver } from "./driver.ts";
import { forkCodex } from "./fork.ts";
import { codexGuests } from "./guests.ts";
import { codexHeadless } from "./headless.ts";
import { commonPlan } from "./launch.ts";
import { codexMcp } from "./mcp.ts";
import { codexHome } from "./paths.ts";
import { codexFormat } from "./reader.ts";
import { codexSaved } from "./saved.ts";
import { MODES } from "./settings.ts";
import { checkSignIn } from "./sign-in.ts";
import { codexTokens } from "./tokens.ts";
import { codexTrim } from "./trim.ts";
import { isTrusted } from "./trust.ts";
import { providerVariables, settingVariables } from "./variables.ts";
import { codexWorkspace } from "./workspace.ts";

export const codex: Adapter = {
  id: "codex",
  displayName: "Codex",
  look: { color: "#10a37f", mark: "◎" },
  capabilities: {
    effort: true,
    cost: false,
    modes: MODES,
    // Its sandbox keeps `.git` read-only, and it has no tool that makes a worktree.
    planMode: true,
    subagents: true,
    agentTeams: false,
    worktrees: false,
  },
  command: "codex",
  detect: askVersion,
  releases: {
    installCommand: "npm install -g @openai/codex",
    oldest: "0.157.0",
    tested: "0.177.3",
  },
  settings: {
    modeAliases: { "read-only": "ask", "workspace-write": "edit", "danger-full-access": "yolo" },
    modelAliases: { codex: null },
    areRemembered: true,
  },
  variables: {
    markers: /^CODEX_(THREAD_ID|SESSION_ID|VERSION|CI|TOOL_CALL_ID|PERMISSION_PROFILE|SANDBOX\w*|MANAGED_\w+)$/,
    signature: { variable: "CODEX_THREAD_ID", rank: 2 },
    home: ["CODEX_HOME"],
    settings: settingVariables,
    provider: providerVariables,
  },
  history: {
    ...historyInFiles({ format: codexFormat, saved: codexSaved, tokens: codexTokens }),

    /** Only Linux shows who holds a lock. Elsewhere Codex itself refuses the second writer, and the session says so. */
    async openElsewhere(conversationId, { env }) {
      const lock = fs.statSync(join(codexHome(env), "thread-writer-locks", `${conversationId}.lock`), {
        throwIfNoEntry: false,
      });
      const held = lock && new RegExp(`:${lock.ino} `).test(readText("/proc/locks") ?? "");
      return held ? "It is open in another Codex, which lets go of it a minute after its terminal quits." : undefined;
    },
  },
  trust: {
    has: (where) => isTrusted({ ...where, extraArgs: [] }),
  },
  signIn: { fix: "Run `codex login`, or set the key of its provider.", check: checkSignIn },
  accounts: codexAccounts,
  limits: { given: "Codex gives one with each reply, if it is signed in with a ChatGPT plan." },
  readOnly: true,
  keepsUnansweredPrompt: true,
  trim: codexTrim,
  fork: forkCodex,
  byHand: codexGuests,
  headless: codexHeadless,
  mcpInstall: codexMcp,
  projectInit: codexWorkspace,
  drive: (context) => new CodexDriver(context),

  async plan(launch) {
    const server = ["app-server", "--listen", `unix://${launch.socket}`];
    const { args, env } = await commonPlan(launch);
    return {
      args: [...server, ...args],
      env,
      conversationId: launch.resume,
      placeholder: "Starting Codex…",
    };
  },
};
