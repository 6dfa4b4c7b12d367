import fs from "node:fs";
import { join } from "node:path";
import { readText } from "../../system/files.ts";
import type { Adapter } from "../adapter.ts";
import { CodexDriver } from "./driver.ts";
import { codexGuests } from "./guests.ts";
import { codexHeadless } from "./headless.ts";
import { launchArgs } from "./launch.ts";
import { codexMcp } from "./mcp.ts";
import { codexHome } from "./paths.ts";
import { codexFormat } from "./reader.ts";
import { checkSignIn } from "./sign-in.ts";
import { isTrusted } from "./trust.ts";
import { codexSaved } from "./saved.ts";
import { codexTrim } from "./trim.ts";
import { providerVariables, settingVariables } from "./variables.ts";
import { codexWorkspace } from "./workspace.ts";

export const codex: Adapter = {
  id: "codex",
  displayName: "Codex",
  look: { color: "#10a37f", mark: "◎" },
  capabilities: {
    ...{ effort: true, cost: false, modes: ["plan", "ask", "edit", "yolo"] },
    // Its sandbox keeps `.git` read-only, and it has no tool that makes a worktree.
    ...{ planMode: true, subagents: true, agentTeams: false, worktrees: false },
  },
  command: "codex",
  installCommand: "npm install -g @openai/codex",
  oldestVersion: "0.157.0",
  testedVersion: "0.177.3",
  modeAliases: { "read-only": "ask", "workspace-write": "edit", "danger-full-access": "yolo" },
  modelAliases: { codex: null },
  markers: /^CODEX_(THREAD_ID|SESSION_ID|VERSION|CI|TOOL_CALL_ID|PERMISSION_PROFILE|SANDBOX\w*|MANAGED_\w+)$/,
  signature: { variable: "CODEX_THREAD_ID", rank: 2 },
  homeVariables: ["CODEX_HOME"],
  settingVariables,
  providerVariables,
  format: codexFormat,
  saved: codexSaved,
  trim: codexTrim,
  remembersSettings: true,
  guests: codexGuests,
  headless: codexHeadless,
  mcp: codexMcp,
  workspace: codexWorkspace,
  trusts: (where) => isTrusted({ ...where, extraArgs: [] }),
  checkSignIn,
  drive: (context) => new CodexDriver(context),

  async prepare(launch) {
    const server = ["app-server", "--listen", `unix://${launch.socket}`];
    return {
      args: [...server, ...(await launchArgs(launch))],
      conversationId: launch.resume,
      placeholder: "Starting Codex…",
    };
  },

  /** Only Linux shows who holds a lock. Elsewhere Codex itself refuses the second writer, and the session says so. */
  async openElsewhere(conversationId, { env }) {
    const lock = fs.statSync(join(codexHome(env), "thread-writer-locks", `${conversationId}.lock`), {
      throwIfNoEntry: false,
    });
    const held = lock && new RegExp(`:${lock.ino} `).test(readText("/proc/locks") ?? "");
    return held ? "It is open in another Codex, which lets go of it a minute after its terminal quits." : undefined;
  },
};
