import { z } from "zod";
import { parseJson } from "../../platform/files.ts";
import { findHome } from "../../platform/home.ts";
import { runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Launch } from "../adapter.ts";
import { withoutOptions } from "../shared/options.ts";
import type { ThreadSettings } from "./settings.ts";
import { trustArgs } from "./trust.ts";

const PROFILE = "codetap-read-only";
const ADDS_RIGHTS = /^(--enable\b|(-c|--config)[ =]?\s*sandbox_mode\b)/;
/** The tools of these features work outside the sandbox. */
const FEATURES_OFF = ["apps", "plugins", "computer_use", "browser_use"];
const Servers = z.array(z.object({ name: z.string() }));

/** For `thread/settings/update`. */
export const READ_ONLY_SETTINGS = { permissions: PROFILE, approvalPolicy: "never" };

export function isReadOnly({ activePermissionProfile, approvalPolicy }: ThreadSettings): boolean {
  return activePermissionProfile?.id === PROFILE && approvalPolicy === "never";
}

/**
 * Under the built-in read-only profile, a command that matches one of the user's allow rules runs outside the sandbox.
 * Under a profile that hides a file, no command does. The folder counts as untrusted, so its own config stays unread.
 */
export async function readOnlyArgs({ binary, cwd, env, extraArgs }: Launch): Promise<string[]> {
  const hidden = JSON.stringify(findHome(env).ownerToken);
  const keys = [
    `permissions.${PROFILE}={ extends = ":read-only", filesystem = { ${hidden} = "deny" } }`,
    `default_permissions="${PROFILE}"`,
    'approval_policy="never"',
    // A subagent's role can have settings of its own.
    "agents.enabled=false",
    ...FEATURES_OFF.map((name) => `features.${name}=false`),
  ];
  const args = [...withoutOptions(extraArgs, ADDS_RIGHTS), ...trustArgs(cwd, "untrusted"), ...keys.flatMap(asOption)];
  // There is no switch for all MCP servers. So one that the user adds later is on until the next launch.
  const { stdout, stderr } = await runProgram({ argv: [binary, "mcp", "list", "--json", ...args], cwd, env });
  const servers = Servers.safeParse(parseJson(stdout)).data;
  if (servers) return [...args, ...servers.flatMap(({ name }) => asOption(`mcp_servers.${name}.enabled=false`))];
  throw new CodeTapError(
    "agent_failed",
    `Codex cannot be made read-only, because \`codex mcp list\` failed. ${oneLine(stderr.replace(/^WARNING.*/gm, ""), 300)}`,
  );
}

function asOption(key: string): string[] {
  return ["-c", key];
}
