import fs from "node:fs/promises";
import { join } from "node:path";
import { literalPath, records } from "./repository.ts";
import type { Repository } from "./repository.ts";

const MOST_MATCHES = 20;
const MOST_WALKED = 20_000;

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

/** Best first: by the start of the name, then within the name, within the path, and last by letters in order. */
export function matchFiles(paths: string[], query: string): string[] {
  const wanted = fold(query);
  return paths
    .map((path) => ({ path, rank: rank(fold(path), wanted) }))
    .filter((match) => match.rank >= 0)
    .toSorted((a, b) => a.rank - b.rank || a.path.length - b.path.length)
    .slice(0, MOST_MATCHES)
    .map(({ path }) => path);
}

function rank(path: string, wanted: string): number {
  const name = path.slice(path.lastIndexOf("/") + 1);
  if (name.startsWith(wanted)) return 0;
  if (name.includes(wanted)) return 1;
  if (path.includes(wanted)) return 2;
  let at = 0;
  for (const letter of wanted) {
    at = path.indexOf(letter, at) + 1;
    if (at === 0) return -1;
  }
  return 3;
}

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

/** Nearest first, so that a huge folder still gives its top. */
async function walk(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (files.length + folders.length > MOST_WALKED) break;
    for (const entry of await fs.readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (!entry.isDirectory()) files.push(join(folder, entry.name));
      else if (!entry.name.startsWith(".") && entry.name !== "node_modules") folders.push(join(folder, entry.name));
    }
  }
  return files;
}
