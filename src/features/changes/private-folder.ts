import fs from "node:fs/promises";
import { resolve } from "node:path";
import { isInside } from "../../platform/folders.ts";
import { CodeTapError } from "../../protocol/errors.ts";

/** Keeps CODETAP_HOME, with its tokens and keys, out of a project that contains it. Paths are from the project's root. */
export class PrivateFolder {
  readonly #home: string;
  readonly #root: string;
  /** A project that lies inside CODETAP_HOME, such as a task's worktree, is not hidden. */
  readonly #open: string | undefined;

  private constructor(home: string, root: string, folder: string) {
    this.#home = home;
    this.#root = root;
    this.#open = [root, folder].find((path) => path !== home && isInside(home, path));
  }

  static async find(home: string, root: string, folder: string): Promise<PrivateFolder> {
    const [realHome, realRoot, realFolder] = await Promise.all([real(home), real(root), real(folder)]);
    return new PrivateFolder(realHome, realRoot, realFolder);
  }

  /** It checks only the path's text. That is enough for git, which follows no link. */
  hides(path: string): boolean {
    const full = resolve(this.#root, path);
    return isInside(this.#home, full) && !(this.#open !== undefined && isInside(this.#open, full));
  }

  async checkRead(path: string): Promise<void> {
    if (this.hides(await real(resolve(this.#root, path)))) throw refusal(path);
  }

  /** It also refuses a folder above CODETAP_HOME, since git would compare all that is below that. */
  checkDiff(path: string): void {
    if (this.hides(path) || isInside(resolve(this.#root, path), this.#home)) throw refusal(path);
  }
}

function real(path: string): Promise<string> {
  return fs.realpath(path).catch(() => path);
}

function refusal(path: string): CodeTapError {
  return new CodeTapError(
    "forbidden",
    `"${path}" leads to CodeTap's own files, which hold its keys. Open them at the desk.`,
  );
}
