import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { digestOf, type Env } from "../../platform/home.ts";

const DATABASE = "opencode.db";

export function dataFolder(env: Env): string {
  return join(env.XDG_DATA_HOME || join(env.HOME ?? homedir(), ".local", "share"), "opencode");
}

export function logPath(env: Env): string {
  return join(dataFolder(env), "log", "opencode.log");
}

export function locksFolder(env: Env): string {
  return join(env.XDG_STATE_HOME || join(env.HOME ?? homedir(), ".local", "state"), "opencode", "locks");
}

/** The user's own config files, of which a later one wins. */
export function configPaths(env: Env): string[] {
  const folder = join(env.XDG_CONFIG_HOME || join(env.HOME ?? homedir(), ".config"), "opencode");
  return ["config.json", "opencode.json", "opencode.jsonc"].map((name) => join(folder, name));
}

/** A build that a package manager made by itself puts its channel in the name. */
export function databasePath(env: Env): string {
  const folder = dataFolder(env);
  if (env.OPENCODE_DB) return resolve(folder, env.OPENCODE_DB);
  const names = listFolder(folder).filter((name) => /^opencode(-.+)?\.db$/.test(name));
  return join(folder, names.includes(DATABASE) ? DATABASE : (names[0] ?? DATABASE));
}

/** Where the copies of one home's conversations are. `journal` is the adapter's folder in CodeTap's home. */
export function copiesFolder(journal: string, env: Env): string {
  return join(journal, digestOf(resolve(dataFolder(env), env.OPENCODE_DB ?? "")));
}

/** The steps of a conversation's subagents, at any depth, lie in one folder beside its copy. */
export function stepsFolder(copyPath: string): string {
  return copyPath.replace(/(\.steps\/[^/]+|\.jsonl)$/, ".steps");
}
