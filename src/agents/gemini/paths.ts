import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { listFolder, readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";

export function geminiHome(env: Env): string {
  return join(env.GEMINI_CLI_HOME || env.HOME || homedir(), ".gemini");
}

export const PROJECT_MARKER = ".project_root";

/** Where Gemini keeps a folder's conversations, once it has any. */
export function projectFolder(env: Env, cwd: string): string | undefined {
  const projects = join(geminiHome(env), "tmp");
  // Older versions named it by a hash, and an upgrade leaves that folder behind.
  const named = listFolder(projects).filter((name) => !/^[0-9a-f]{64}$/.test(name));
  return named
    .map((name) => join(projects, name))
    .find((folder) => readText(join(folder, PROJECT_MARKER))?.trim() === cwd);
}

/** A file's name ends in the start of its conversation's id. Logs come before the JSON files of older versions. */
export function chatFiles(env: Env, conversationId: string): string[] {
  const projects = join(geminiHome(env), "tmp");
  const all = listFolder(projects)
    .map((project) => join(projects, project, "chats"))
    .flatMap((chats) => listFolder(chats).map((name) => join(chats, name)));
  return [".jsonl", ".json"].flatMap((type) =>
    all.filter((path) => path.endsWith(`-${conversationId.slice(0, 8)}${type}`)),
  );
}

export function findChatFile(env: Env, conversationId: string): string | undefined {
  return chatFiles(env, conversationId).find((path) => path.endsWith(".jsonl"));
}

/** While it resumes a conversation, Gemini has a second, empty file under the same id, which a hook may name. */
export function resumedFile(named: string, conversationId: string, known: string | undefined): string {
  const sizeOf = (path: string): number => fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const logs = listFolder(dirname(named))
    .filter((name) => name.endsWith(`-${conversationId.slice(0, 8)}.jsonl`))
    .map((name) => join(dirname(named), name));
  return logs.find((path) => path === known) ?? logs.toSorted((a, b) => sizeOf(b) - sizeOf(a))[0] ?? named;
}

export function settingsPath(env: Env): string {
  return join(geminiHome(env), "settings.json");
}
