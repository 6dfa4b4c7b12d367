import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { Launch, LaunchPlan } from "../adapter.ts";
import { accountIn, hideFromCommands } from "../shared/account.ts";
import { hookScriptPath } from "../shared/hook-script.ts";
import { accountEnv } from "./accounts.ts";
import { activeExtensions, EXTENSION, HOOK_VARIABLE, installExtension } from "./extension.ts";
import { mcpEnv, policyArgs, TOKEN_VARIABLE } from "./mcp.ts";
import { projectFolder } from "./paths.ts";
import { READ_ONLY_RULES, readOnlyArgs, readOnlyEnv } from "./read-only.ts";
import { resumeArgs } from "./saved.ts";
import { removeStubs } from "./stubs.ts";

const OWN_MODES: Record<string, string> = { ask: "default", edit: "auto_edit" };

export async function prepareGemini(launch: Launch, moreRules: string[] = []): Promise<LaunchPlan> {
  const { model, permissionMode } = launch.settings;
  const ofAccount = await accountEnv(launch);
  const written = installExtension(launch.env);
  const userChose = launch.extraArgs.some((arg) => /^(-e|--extensions)(=|$)/.test(arg));
  const extensions = [EXTENSION, ...(userChose || launch.readOnly ? [] : await activeExtensions(launch))];
  const conversationId = launch.resume ?? randomUUID();
  const project = projectFolder(launch.env, launch.cwd);
  if (project) removeStubs(join(project, "chats"));
  const args = [
    ...extensions.flatMap((name) => ["-e", name]),
    ...(model ? ["--model", model] : []),
    ...(permissionMode ? ["--approval-mode", OWN_MODES[permissionMode] ?? permissionMode] : []),
    ...policyArgs(launch, launch.readOnly ? [READ_ONLY_RULES] : moreRules),
    ...(launch.resume ? resumeArgs(launch, conversationId) : ["--session-id", conversationId]),
    ...(launch.readOnly ? readOnlyArgs(launch) : launch.extraArgs),
  ];
  const hidden = [TOKEN_VARIABLE, ...(accountIn(launch.env)?.own ?? []), ...Object.keys(ofAccount)];
  return {
    args,
    conversationId,
    env: {
      ...ofAccount,
      ...(launch.trust && { GEMINI_CLI_TRUST_WORKSPACE: "true" }),
      ...(launch.readOnly && (await readOnlyEnv(launch, { ...launch.env, ...ofAccount }))),
      ...mcpEnv(launch),
      ...hideFromCommands(launch, hidden, "BASH_ENV", "GEMINI_CLI"),
      [HOOK_VARIABLE]: hookScriptPath(launch.folder),
    },
    announcement:
      written && `CodeTap added a Gemini CLI extension in ${written}. It is off outside CodeTap's sessions.`,
  };
}
