import type { Stats } from "node:fs";
import fs from "node:fs/promises";
import { basename, join } from "node:path";
import { ADAPTERS } from "../../../agents/registry.ts";
import { records } from "../../changes/repository.ts";
import type { Repository } from "../../changes/repository.ts";

/** What a tool can make again. */
const BUILT_FOLDERS = new Set([
  ...["node_modules", "bower_components", "vendor", "Pods", "deps", ".venv", "venv", ".tox", ".terraform"],
  ...["dist", "build", "_build", ".build", "out", "target", "obj", "DerivedData", "coverage", "__pycache__"],
  ...[".next", ".nuxt", ".output", ".svelte-kit", ".astro", ".angular", ".expo", ".dart_tool", ".gradle"],
  ...[".cache", ".turbo", ".nx", ".vite", ".parcel-cache", ".pytest_cache", ".mypy_cache", ".ruff_cache"],
  ...[".react-router", ".docusaurus", ".nitro", ".tanstack", ".vinxi"],
]);
const BUILT_FILE =
  /^(\.DS_Store|\.eslintcache|\.coverage|(next|expo)-env\.d\.ts)$|\.(pyc|o|class|tsbuildinfo|egg-info)$/;
const MOST_IN_FOLDER = 20;

interface Ignored {
  path: string;
  /** Set for a folder with so many files that it stands for them. */
  count?: number;
}

/** The files that git ignores and `isWanted` takes, but for those of builds and packages. */
export async function ignoredIn(own: Repository, isWanted: (stats: Stats) => boolean): Promise<Ignored[]> {
  const visit = async (path: string): Promise<Ignored[]> => {
    const stats = await fs.lstat(join(own.root, path)).catch(() => undefined);
    if (!stats || BUILT_FILE.test(basename(path))) return [];
    if (!stats.isDirectory()) return isWanted(stats) && !isAgents(join(own.root, path)) ? [{ path }] : [];
    if (BUILT_FOLDERS.has(basename(path))) return [];
    const names = await fs.readdir(join(own.root, path));
    const inside = (await Promise.all(names.toSorted().map((name) => visit(join(path, name))))).flat();
    const count = inside.reduce((sum, one) => sum + (one.count ?? 1), 0);
    return count > MOST_IN_FOLDER ? [{ path: join(path, "/"), count }] : inside;
  };
  const listed = records(
    await own.look(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]),
  );
  // git names a folder that holds only ignored files, and then those files too.
  const tops: string[] = [];
  for (const path of listed) {
    const last = tops.at(-1);
    if (!last?.endsWith("/") || !path.startsWith(last)) tops.push(path);
  }
  return (await Promise.all(tops.map(visit))).flat();
}

/** Any agent may have been in a worktree, as its worker or as a reviewer. */
function isAgents(path: string): boolean {
  return ADAPTERS.some(({ isGenerated }) => isGenerated?.(path));
}
