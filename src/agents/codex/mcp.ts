import fs from "node:fs";
import { join } from "node:path";
import { listFolder, rewriteText, writeAtomic } from "../../platform/files.ts";
import { pathsAbove } from "../../platform/folders.ts";
import type { Env } from "../../platform/home.ts";
import { findExecutable, runProgram, shellQuote } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Launch, LaunchPlan } from "../adapter.ts";
import { stringField } from "../conversation/lenient.ts";
import type { McpSupport } from "../facets.ts";
import type { McpAddress } from "../shared/mcp-address.ts";
import { anyFileHas, chooseHttp, SETS_PROXY, withoutProxy } from "../shared/mcp-http.ts";
import { MCP_SERVER, mcpCommand, TOOL_SECONDS } from "../shared/mcp-script.ts";
import { readConfig } from "./config.ts";
import { codexHome, configPath } from "./paths.ts";

const TABLE = ["mcp_servers", MCP_SERVER] as const;

/** Codex merges our table with any other of that name, and refuses one that has both a command and a URL. */
const HAS_TABLE = new RegExp(`mcp_servers\\W+${MCP_SERVER}\\b|^\\W*${MCP_SERVER}["']?\\s*[.=]`, "m");

/** The keys are TOML. JSON's strings and lists are valid TOML too. */
function commandKeys(folder: string, wrapper: string[] = []): string[] {
  const server = mcpCommand(folder);
  const [command, ...args] = [...wrapper, server.command, ...server.args];
  return [`command = ${JSON.stringify(command)}`, `args = ${JSON.stringify(args)}`];
}

function toolKeys({ unaskedTools }: Pick<Launch, "unaskedTools">): string[] {
  const tools = unaskedTools.map((name) => `${JSON.stringify(name)} = { approval_mode = "approve" }`);
  return [`tool_timeout_sec = ${TOOL_SECONDS}`, `tools = { ${tools.join(", ")} }`];
}

/** Codex gets the token from a command that prints it, since its arguments are public and its shell has its variables. */
function httpKeys(folder: string, { url, headers }: McpAddress): string[] {
  const path = join(folder, "mcp-headers.json");
  fs.writeFileSync(path, JSON.stringify(headers), { mode: 0o600 });
  return [`url = ${JSON.stringify(url)}`, `http_headers_helper = ${JSON.stringify(`cat ${shellQuote(path)}`)}`];
}

export function mcpPlan(launch: Launch, ...moreKeys: string[]): Pick<LaunchPlan, "args" | "env"> {
  const { folder, env } = launch;
  const http = chooseHttp(launch, needsBridge(launch));
  const transport = http ? httpKeys(folder, http) : commandKeys(folder, groupLeaver(env));
  const args = ["-c", `${TABLE.join(".")}={ ${[...transport, ...toolKeys(launch), ...moreKeys].join(", ")} }`];
  if (!http || process.platform !== "darwin" || Object.keys(http.env).length > 0) return { args, env: http?.env };
  // On macOS, Codex may take a proxy from the system's settings, so our address is exempted anyway. Its commands get
  // those variables emptied, since Python would otherwise ignore the system's proxy.
  const direct = withoutProxy(http, env);
  const restored = Object.keys(direct).flatMap((name) =>
    env.no_proxy || env.NO_PROXY ? [] : ["-c", `shell_environment_policy.set.${name}=""`],
  );
  return { args: [...args, ...restored], env: direct };
}

function needsBridge({ cwd, env, extraArgs }: Launch): boolean {
  const home = codexHome(env);
  const configs = [
    ...[home, "/etc/codex"].flatMap((folder) =>
      listFolder(folder).flatMap((name) => (name.endsWith("config.toml") ? join(folder, name) : [])),
    ),
    ...pathsAbove(cwd, ".codex/config.toml"),
  ];
  return (
    anyFileHas(configs, HAS_TABLE) ||
    extraArgs.some((arg) => HAS_TABLE.test(arg)) ||
    anyFileHas([join(home, ".env")], SETS_PROXY)
  );
}

/**
 * At its exit, Codex waits two seconds for each server's process group, unless that group is empty. So the bridge joins
 * Codex's own group, and ends when its input does. Neither Node nor a shell can change groups, but Perl can.
 */
function groupLeaver(env: Env): string[] {
  const perl = findExecutable("perl", env.PATH);
  return perl ? [perl, "-e", "setpgrp(0, getpgrp(getppid)); exec @ARGV", "--"] : [];
}

export const codexMcp: McpSupport = {
  clashesWithHttp: true,
  // `codex mcp add` has no flag for approvals or the time limit.
  async install(setup) {
    const { binary, env } = setup;
    if (!binary) throw new CodeTapError("unavailable", "Codex does not run. `codetap doctor` says why.");
    const path = configPath(env);
    const [{ withTable }, { text }] = await Promise.all([import("./toml.ts"), readConfig(env)]);
    const before = fs.existsSync(path) ? fs.readFileSync(path) : undefined;
    rewriteText(path, withTable(text, TABLE, [...commandKeys(setup.folder), ...toolKeys(setup)]));
    // Only Codex can tell whether the file is still one that it reads.
    const { code, stderr } = await runProgram({ argv: [binary, "mcp", "get", MCP_SERVER], cwd: "/", env });
    if (code === 0) return path;
    if (before) writeAtomic(path, before);
    else fs.rmSync(path);
    throw new CodeTapError(
      "bad_config",
      `${path} cannot take the server: ${oneLine(stderr.replace(/^WARNING.*/gm, ""), 300)}`,
    );
  },
  async uninstall({ env }) {
    const [{ withoutTable }, { text }] = await Promise.all([import("./toml.ts"), readConfig(env)]);
    const [path, rest] = [configPath(env), withoutTable(text, TABLE)];
    if (!rest) fs.rmSync(path, { force: true });
    else if (rest !== text) rewriteText(path, rest);
  },
  conversationOf: (meta) => stringField(meta, "threadId"),
};
