import fs from "node:fs/promises";
import { join } from "node:path";
import { literalPath, records } from "./repository.ts";
import type { Repository } from "./repository.ts";

export const MOST_WALKED = 20_000;

/** The files below a folder, as paths from it. In a repository, those that git does not ignore. */
export async function listFiles(folder: string, repository: Repository | undefined): Promise<string[]> {
  if (!repository) return walk(folder);
  const prefix = folder === repository.root ? "" : `${folder.slice(repository.root.length).replace(/^\//, "")}/`;
  const list = async (...which: string[]): Promise<string[]> =>
    records(await repository.look(["ls-files", "-z", ...which, "--", literalPath(prefix || ".")]));
  const [known, deleted] = await Promise.all([list("--cached", "--others", "--exclude-standard"), list("--deleted")]);
  const paths = new Set(known);
  for (const path of deleted) paths.delete(path);
  return [...paths].map((path) => path.slice(prefix.length));
}

/** Outside a repository, this decides which folders are searched. */
export function isWorthWalking(name: string): boolean {
  return !name.startsWith(".") && name !== "node_modules";
}

/** It lists the nearest files first, so that even a huge folder gives those at its top. */
async function walk(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length + folders.length > MOST_WALKED) break;
    for (const entry of await fs.readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) files.push(join(folder, entry.name));
      else if (isWorthWalking(entry.name)) folders.push(join(folder, entry.name));
    }
  }
  return files;
}
