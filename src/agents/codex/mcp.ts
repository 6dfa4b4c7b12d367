import fs from "node:fs";
import { rewriteText, writeAtomic } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { findExecutable, runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { oneLine } from "../../protocol/text.ts";
import type { Launch } from "../adapter.ts";
import { stringField } from "../conversation/lenient.ts";
import type { McpSupport } from "../facets.ts";
import { MCP_SERVER, mcpCommand, TOOL_SECONDS } from "../shared/mcp-script.ts";
import { readConfig } from "./config.ts";
import { configPath } from "./paths.ts";

const TABLE = ["mcp_servers", MCP_SERVER] as const;

/** As TOML, of which JSON's strings and lists are a part. */
function serverKeys(
  { folder, unaskedTools }: Pick<Launch, "folder" | "unaskedTools">,
  wrapper: string[] = [],
): string[] {
  const server = mcpCommand(folder);
  const [command, ...args] = [...wrapper, server.command, ...server.args];
  const tools = unaskedTools.map((name) => `${JSON.stringify(name)} = { approval_mode = "approve" }`);
  return [
    `command = ${JSON.stringify(command)}`,
    `args = ${JSON.stringify(args)}`,
    `tool_timeout_sec = ${TOOL_SECONDS}`,
    `tools = { ${tools.join(", ")} }`,
  ];
}

export function mcpArgs(launch: Launch, ...moreKeys: string[]): string[] {
  return ["-c", `${TABLE.join(".")}={ ${[...serverKeys(launch, groupLeaver(launch.env)), ...moreKeys].join(", ")} }`];
}

/**
 * Codex ends by giving each server's process group two whole seconds, unless that group is empty. So the server joins
 * Codex's own, which neither Node nor a shell can do, and ends when its input does.
 */
function groupLeaver(env: Env): string[] {
  const perl = findExecutable("perl", env.PATH);
  return perl ? [perl, "-e", "setpgrp(0, getpgrp(getppid)); exec @ARGV", "--"] : [];
}

export const codexMcp: McpSupport = {
  // `codex mcp add` has no flag for approvals or the time limit.
  async install(setup) {
    const { binary, env } = setup;
    if (!binary) throw new CodeTapError("unavailable", "Codex does not run. `codetap doctor` says why.");
    const path = configPath(env);
    const [{ withTable }, { text }] = await Promise.all([import("./toml.ts"), readConfig(env)]);
    const before = fs.existsSync(path) ? fs.readFileSync(path) : undefined;
    rewriteText(path, withTable(text, TABLE, serverKeys(setup)));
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
