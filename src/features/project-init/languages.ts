import fs from "node:fs";
import { extname, join } from "node:path";

const EXTENSIONS: Record<string, string> = {
  TypeScript: "ts tsx mts cts",
  JavaScript: "js jsx mjs cjs",
  Vue: "vue",
  Svelte: "svelte",
  Python: "py",
  Go: "go",
  Rust: "rs",
  Ruby: "rb",
  PHP: "php",
  Java: "java",
  Kotlin: "kt",
  Scala: "scala",
  Swift: "swift",
  Dart: "dart",
  C: "c",
  "C++": "cc cpp cxx hpp",
  "C#": "cs",
  Elixir: "ex exs",
  Haskell: "hs",
  Zig: "zig",
  Lua: "lua",
  Shell: "sh bash",
  HTML: "html",
  CSS: "css scss",
};
const LANGUAGES = new Map(
  Object.entries(EXTENSIONS).flatMap(([language, list]) => list.split(" ").map((one) => [`.${one}`, language])),
);
const NOT_SOURCE = /^(\..*|node_modules|vendor|third_party|dist|build|out|target|coverage|venv|__pycache__)$/;
const MOST_FOLDERS = 2000;
/** Less of the files than this is a stray script, not a language of the project. */
const LEAST_SHARE = 0.05;

export function isSourceFolder(entry: fs.Dirent): boolean {
  return entry.isDirectory() && !NOT_SOURCE.test(entry.name);
}

/** By number of files, most first. A huge tree is judged by its upper levels. */
export async function languagesOf(root: string): Promise<string[]> {
  const counts = new Map<string, number>();
  const folders = [root];
  for (const folder of folders) {
    for (const entry of await fs.promises.readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const language = entry.isFile() && LANGUAGES.get(extname(entry.name).toLowerCase());
      if (language) counts.set(language, (counts.get(language) ?? 0) + 1);
      else if (isSourceFolder(entry) && folders.length < MOST_FOLDERS) folders.push(join(folder, entry.name));
    }
  }
  const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
  return [...counts]
    .filter(([, count]) => count >= total * LEAST_SHARE)
    .toSorted(([nameA, a], [nameB, b]) => b - a || nameA.localeCompare(nameB, "en"))
    .map(([language]) => language);
}
