import fs from "node:fs";
import { homedir } from "node:os";
import { locate } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Launch } from "../adapter.ts";
import { withoutOptions } from "../shared/options.ts";
import { envFilesAbove, namesIn } from "./env-files.ts";
import { isTrusted } from "./trust.ts";
import { providerVariables } from "./variables.ts";

/** These variables say where the key is sent. Emptying one would send a gateway's key to Google. */
const ADDRESS = /^(GOOGLE_(GEMINI|VERTEX)_BASE_URL|CODE_ASSIST_ENDPOINT)$/;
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

/**
 * The project's settings can name programs, and may be part of the work under review, so they stay unread. The same
 * holds for its `.env` file, whose variables would reach the user's hooks. Each of those is set to an empty value,
 * which Gemini does not replace.
 */
export async function readOnlyEnv(launch: Launch, env: Env): Promise<Env> {
  const path = isProjectTrusted(launch) ? projectEnvFile(launch) : undefined;
  const names = path ? namesIn(path).filter((name) => env[name] === undefined) : [];
  const unsafe = names.find((name) => ADDRESS.test(name) || !/^[A-Za-z_]\w*$/.test(name));
  if (unsafe)
    throw new CodeTapError(
      "unsupported",
      `Gemini CLI cannot review this project, since it would take ${unsafe} from ${path}, which may be part of the work. Move that variable to your shell's profile, or choose another agent.`,
    );
  // Many users keep their key in that file, so the provider's variables are still loaded.
  const provider = await providerVariables(env);
  const emptied = names.filter((name) => !provider.test(name)).map((name) => [name, ""]);
  return { ...Object.fromEntries(emptied), GEMINI_CLI_TRUST_WORKSPACE: "false" };
}

export function readOnlyArgs(launch: Launch): string[] {
  return [
    ...withoutOptions(launch.extraArgs, ADDS_RIGHTS),
    // This takes effect after the settings are read. Without it, Gemini would not load a key from `~/.gemini/.env`.
    ...(isProjectTrusted(launch) ? ["--skip-trust"] : []),
    ...["--approval-mode", "default", "--allowed-mcp-server-names", "none"],
  ];
}

function isProjectTrusted(launch: Launch): boolean {
  return [launch.cwd, locate(launch.cwd).project.path].some((cwd) => isTrusted({ ...launch, cwd }));
}

/** The `.env` file that Gemini would read, unless that is the user's own. */
function projectEnvFile({ cwd, env }: Launch): string | undefined {
  const usersOwn = envFilesAbove(fs.realpathSync.native(env.HOME ?? homedir()));
  const nearest = envFilesAbove(cwd).find((path) => fs.existsSync(path));
  return nearest && !usersOwn.includes(nearest) ? nearest : undefined;
}
