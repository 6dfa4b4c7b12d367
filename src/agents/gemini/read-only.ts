import { locate } from "../../platform/git.ts";
import type { Launch } from "../adapter.ts";
import { withoutOptions } from "../shared/options.ts";
import { isTrusted } from "./trust.ts";

const ADDS_RIGHTS = /^(-[yew]|--(yolo|approval-mode|allowed-[\w-]+|admin-policy|extensions|worktree))\b/;

/**
 * Plan mode is not enough: the model can leave it. The first rule beats the user's own and every mode. The other two
 * have the lowest priorities, so that a file which the user hides from Gemini stays hidden. An administrator's policy
 * outranks all three, and the user can still allow a tool that is neither built in nor an MCP server's.
 */
export const READ_ONLY_RULES = `[[rule]]
toolName = [
  "write_file", "replace", "run_shell_command", "invoke_agent", "enter_plan_mode", "exit_plan_mode", "mcp_*",
  "web_fetch", "google_web_search", "save_memory",
]
decision = "deny"
priority = 999
denyMessage = "This session is read-only."

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 1

[[rule]]
toolName = "*"
decision = "deny"
priority = 0
denyMessage = "This session is read-only."
`;

/** The project's settings can name programs, and may be part of the work under review, so they stay unread. */
export const READ_ONLY_ENV = { GEMINI_CLI_TRUST_WORKSPACE: "false" };

export function readOnlyArgs(launch: Launch): string[] {
  const trusted = [launch.cwd, locate(launch.cwd).project.path].some((cwd) => isTrusted({ ...launch, cwd }));
  return [
    ...withoutOptions(launch.extraArgs, ADDS_RIGHTS),
    // This takes effect after the settings are read. Without it, Gemini would not load a key from `~/.gemini/.env`.
    ...(trusted ? ["--skip-trust"] : []),
    ...["--approval-mode", "default", "--allowed-mcp-server-names", "none"],
  ];
}
