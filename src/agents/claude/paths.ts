import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";

const LONGEST_NAME = 200;

export function claudeHome(env: Env): string {
  return env.CLAUDE_CONFIG_DIR || join(env.HOME ?? homedir(), ".claude");
}

/** Claude's own state, such as trusted folders and the user's MCP servers. */
export function statePath(env: Env): string {
  return join(env.CLAUDE_CONFIG_DIR || (env.HOME ?? homedir()), ".claude.json");
}

/**
 * Finds a transcript that no hook has named. Claude shortens long folder names in its own way, so this looks before it
 * guesses.
 */
export function transcriptPath(env: Env, cwd: string, conversationId: string): string {
  const projects = join(claudeHome(env), "projects");
  const inFolder = (name: string): string => join(projects, name, `${conversationId}.jsonl`);
  const usual = inFolder(cwd.replace(/[^A-Za-z0-9]/g, "-").slice(0, LONGEST_NAME));
  return [usual, ...listFolder(projects).map(inFolder)].find((path) => fs.existsSync(path)) ?? usual;
}

export function settingsPath(env: Env): string {
  return join(claudeHome(env), "settings.json");
}
