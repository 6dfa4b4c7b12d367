import { existsSync } from "node:fs";
import fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Repository } from "./repository.ts";

/**
 * Gives `use` the path of a copy of git's index, so that the real one stays as it is. With a copy, unlike an empty
 * index, git knows which files it need not read again.
 */
export async function withIndexCopy<T>(repository: Repository, use: (index: string) => Promise<T>): Promise<T> {
  const real = resolve(repository.root, (await repository.look(["rev-parse", "--git-path", "index"])).slice(0, -1));
  const folder = await fs.mkdtemp(join(tmpdir(), "codetap-commit-"));
  try {
    const index = join(folder, "index");
    if (existsSync(real)) await fs.cp(real, index, { preserveTimestamps: true });
    return await use(index);
  } finally {
    await fs.rm(folder, { recursive: true, force: true });
  }
}
