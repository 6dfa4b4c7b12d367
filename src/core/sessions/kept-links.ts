import fs from "node:fs";
import { dirname, join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { sha256 } from "../../platform/secrets.ts";

const FOLDER = "codetap-kept";

/**
 * Hard links to a kept conversation's logs, for when its copy is on another disk. They lie in the agent's home, outside
 * the folders that it cleans up, so they hold what it writes and deletes while the daemon is down.
 */
export class KeptLinks {
  readonly #owner: string;
  /** A symbolic link to their folder. */
  readonly #pointer: string;

  /** `owner` is the copy's folder. */
  constructor(owner: string) {
    this.#owner = owner;
    this.#pointer = join(owner, "links");
  }

  /** Undefined if there is no link to this file. */
  find(original: string): string | undefined {
    return [this.#pathOf(original)].find((path) => fs.existsSync(path));
  }

  add(original: string, agentHome: string): void {
    try {
      if (!fs.existsSync(this.#pointer)) this.#makeFolder(join(agentHome, FOLDER, digest(this.#owner)));
      this.drop(original);
      fs.linkSync(fs.realpathSync.native(original), this.#pathOf(original));
    } catch {
      // That disk has no hard links, and the copy is all that can be had.
      if (listFolder(this.#pointer).length === 0) this.remove();
    }
  }

  drop(original: string): void {
    fs.rmSync(this.#pathOf(original), { force: true });
  }

  /** Gives the folder that it removed. */
  remove(): string | undefined {
    const folder = fs.existsSync(this.#pointer) ? fs.readlinkSync(this.#pointer) : undefined;
    if (folder) fs.rmSync(folder, { recursive: true, force: true });
    if (folder && listFolder(dirname(folder)).length === 0) fs.rmdirSync(dirname(folder));
    fs.rmSync(this.#pointer, { force: true });
    return folder;
  }

  #makeFolder(folder: string): void {
    fs.rmSync(this.#pointer, { force: true });
    // The pointer comes first, so that a crash leaves no folder that nothing leads to.
    fs.symlinkSync(folder, this.#pointer);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  #pathOf(original: string): string {
    return join(this.#pointer, digest(original));
  }
}

function digest(path: string): string {
  return sha256(path).slice(0, 32);
}
