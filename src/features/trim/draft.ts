import fs from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

const BATCH_BYTES = 1024 * 1024;

/** A file that is written bit by bit under another name, and then appears whole or not at all. */
export class Draft {
  readonly #target: string;
  readonly #file: FileHandle;
  #batch: Buffer[] = [];
  #batched = 0;

  static async open(target: string): Promise<Draft> {
    Draft.removeLeftover(target);
    return new Draft(target, await fs.promises.open(draftPath(target), "wx", 0o600));
  }

  /** Removes a draft that a killed daemon has left. */
  static removeLeftover(target: string): void {
    fs.rmSync(draftPath(target), { force: true });
  }

  private constructor(target: string, file: FileHandle) {
    this.#target = target;
    this.#file = file;
  }

  get path(): string {
    return draftPath(this.#target);
  }

  async write(bytes: Buffer): Promise<void> {
    this.#batch.push(bytes);
    this.#batched += bytes.length;
    if (this.#batched >= BATCH_BYTES) await this.#flush();
  }

  /** Puts it on the disk. With `like`, it gets that file's owner, mode and times: the agents sort by age. */
  async finish(like?: fs.Stats): Promise<void> {
    await this.#flush();
    if (like) {
      // Only root may give a file away, and only root can have come by another's.
      await this.#file.chown(like.uid, like.gid).catch(() => undefined);
      await this.#file.chmod(like.mode & 0o777);
      await this.#file.utimes(like.atimeMs / 1000, like.mtimeMs / 1000);
    }
    await this.#file.sync();
  }

  /** It renames before it first waits, so that nothing comes between the caller's last check and that. */
  async publish(): Promise<void> {
    fs.renameSync(draftPath(this.#target), this.#target);
    const folder = await fs.promises.open(dirname(this.#target), "r");
    // Some file systems cannot sync a folder.
    await folder.sync().catch(() => undefined);
    await folder.close();
  }

  /** Always call this. A draft that was not published is dropped. */
  async close(): Promise<void> {
    await this.#file.close();
    Draft.removeLeftover(this.#target);
  }

  async #flush(): Promise<void> {
    const bytes = Buffer.concat(this.#batch);
    [this.#batch, this.#batched] = [[], 0];
    await this.#file.writeFile(bytes);
  }
}

/** A name that no agent takes for a conversation. */
function draftPath(target: string): string {
  return join(dirname(target), `.${basename(target)}.codetap-draft`);
}
