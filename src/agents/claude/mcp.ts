import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { parseJson, readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { editJsonc, readJsonc, removeJsonc } from "../../platform/jsonc.ts";
import { runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Launch, LaunchPlan } from "../adapter.ts";
import type { McpSetup, McpSupport } from "../facets.ts";
import { anyFileHas, chooseHttp, SETS_PROXY } from "../shared/mcp-http.ts";
import { MCP_SERVER, mcpCommand, mcpScriptPath, TOOL_SECONDS } from "../shared/mcp-script.ts";
import { claudeHome, statePath, settingsPath } from "./paths.ts";

const PREFIX = `mcp__${MCP_SERVER}__`;
const State = z.object({ mcpServers: z.object({ [MCP_SERVER]: z.object({ args: z.array(z.string()).catch([]) }) }) });
const Permissions = z.object({ permissions: z.object({ allow: z.array(z.unknown()).optional() }).optional() });

/**
 * Put `args` last or before another flag, since Claude takes every word after `--mcp-config` as one more file.
 * `settings` are those of the project, the command line and an administrator. Their `env` wins over ours, so they may
 * set a proxy.
 */
export function mcpPlan(launch: Launch, settings: unknown[]): Pick<LaunchPlan, "args" | "env"> {
  const { folder, env } = launch;
  const files = [settingsPath(env), join(claudeHome(env), "remote-settings.json")];
  const http = chooseHttp(launch, SETS_PROXY.test(JSON.stringify(settings)) || anyFileHas(files, SETS_PROXY));
  // Without a limit of its own, a call over HTTP would end after five quiet minutes.
  const server = http
    ? { type: "http", url: http.url, headers: http.headers, timeout: TOOL_SECONDS * 1000 }
    : mcpCommand(folder);
  const path = join(folder, "mcp.json");
  fs.writeFileSync(path, JSON.stringify({ mcpServers: { [MCP_SERVER]: server } }), { mode: 0o600 });
  return { args: ["--mcp-config", path], env: http?.env };
}

export function allowRules({ unaskedTools }: Pick<Launch, "unaskedTools">): string[] {
  return unaskedTools.map((name) => PREFIX + name);
}

export const claudeMcp: McpSupport = {
  async install(setup) {
    const { env, folder } = setup;
    const rules = allowedIn(env);
    if (registered(env)?.[0] !== mcpScriptPath(folder)) {
      await unregister(setup);
      await claudeMcpCommand(setup, "add-json", JSON.stringify(mcpCommand(folder)));
    }
    for (const rule of allowRules(setup))
      if (!rules.includes(rule)) editJsonc(settingsPath(env), ["permissions", "allow", -1], rule);
    return `${statePath(env)} and ${settingsPath(env)}`;
  },
  async uninstall(setup) {
    const ours = allowRules(setup);
    const places = allowedIn(setup.env).flatMap((rule, index) => (ours.some((own) => own === rule) ? [index] : []));
    await unregister(setup);
    for (const index of places.toReversed()) removeJsonc(settingsPath(setup.env), ["permissions", "allow", index]);
  },
};

/** Throws for a file that does not parse, before anything is written. */
function allowedIn(env: Env): unknown[] {
  const settings = Permissions.safeParse(readJsonc(settingsPath(env))).data;
  if (settings) return settings.permissions?.allow ?? [];
  throw new CodeTapError("bad_config", `In ${settingsPath(env)}, permissions.allow is not a list. Fix that.`);
}

function registered(env: Env): string[] | undefined {
  return State.safeParse(parseJson(readText(statePath(env)))).data?.mcpServers[MCP_SERVER].args;
}

async function unregister(setup: McpSetup): Promise<void> {
  if (!registered(setup.env)) return;
  if (setup.binary) await claudeMcpCommand(setup, "remove");
  else removeJsonc(statePath(setup.env), ["mcpServers", MCP_SERVER]);
}

/** Every running Claude writes that file, under a lock that only Claude takes. */
async function claudeMcpCommand({ binary, env }: McpSetup, verb: string, ...rest: string[]): Promise<void> {
  if (!binary) throw new CodeTapError("unavailable", "Claude Code does not run. `codetap doctor` says why.");
  const argv = [binary, "mcp", verb, "--scope", "user", MCP_SERVER, ...rest];
  const { code, stderr } = await runProgram({ argv, cwd: env.HOME ?? homedir(), env });
  if (code !== 0) throw new CodeTapError("agent_failed", `\`claude mcp ${verb}\` failed: ${oneLine(stderr, 300)}`);
}
