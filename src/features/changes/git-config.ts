import fs from "node:fs";
import { resolve } from "node:path";

/** One line of git's config. Of several with the same key, the last counts. */
export interface Setting {
  key: string;
  value: string;
  /** Such as `global`, `local` or `worktree`. */
  scope: string;
  /** The file that holds it, by the path that git took and by its real one. An included file has its includer's scope. */
  paths: string[];
}

export const LIST_CONFIG = ["config", "--null", "--show-scope", "--show-origin", "--list"];

/** Parses what `LIST_CONFIG` printed in `folder`. */
export function parseConfig(output: string, folder: string): Setting[] {
  return [...output.matchAll(/([^\0]*)\0([^\0]*)\0([^\0\n]*)\n?([^\0]*)\0/g)].map(
    ([, scope = "", origin = "", key = "", value = ""]) => {
      const path = origin.startsWith("file:") ? resolve(folder, origin.slice("file:".length)) : undefined;
      return { key, value, scope, paths: path === undefined ? [] : [path, real(path)] };
    },
  );
}

/** Whether the setting belongs to one repository, and not to all of the user's. */
export function isOfRepository({ scope }: Setting): boolean {
  return scope === "local" || scope === "worktree";
}

function real(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch {
    return path;
  }
}
