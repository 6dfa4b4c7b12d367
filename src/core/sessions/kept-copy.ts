import fs from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { formsOf } from "../../agents/conversation/compressed.ts";
import { filesUnder, listFolder, parseJson, readText, writeIfChanged } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import type { SessionRecord } from "../store/sessions.ts";

const FOLDER = "kept";
/** A name with an id in it is the same file's, in whichever folder it lies. */
const HAS_ID = /[0-9a-f]{8}-[0-9a-f]{4}-/;

export interface KeptNotes {
  /** Its path is that of the agent's file. With this, the session also outlives a damaged database. */
  record: SessionRecord & { conversationPath: string };
  /** The state of the agent's file when it was last copied. */
  stamp?: string;
  /** The user named it, where CodeTap had done so first. */
  isRenamed?: boolean;
}

/**
 * CodeTap's copy of one conversation. Each file lies under its whole original path, so readers find one from another
 * as they do in the agent's folder. Logs are hard links where the disk allows it: these take no room, and grow with the
 * original also while the daemon is down.
 */
export class KeptCopy {
  readonly #folder: string;
  readonly #files: string;

  static of(home: Home, { adapter, conversationId }: Pick<SessionRecord, "adapter" | "conversationId">): KeptCopy {
    return new KeptCopy(join(home.root, FOLDER, `${adapter}-${encodeURIComponent(conversationId ?? "")}`));
  }

  static all(home: Home): KeptCopy[] {
    return listFolder(join(home.root, FOLDER)).map((name) => new KeptCopy(join(home.root, FOLDER, name)));
  }

  private constructor(folder: string) {
    this.#folder = folder;
    this.#files = join(folder, "files");
  }

  /** Undefined when there is no copy. */
  get notes(): KeptNotes | undefined {
    return parseJson(readText(join(this.#folder, "notes.json"))) as KeptNotes | undefined;
  }

  /** The copy of the conversation's own file. */
  get path(): string | undefined {
    const original = this.notes?.record.conversationPath;
    return original === undefined ? undefined : [this.#copyOf(original)].find((path) => fs.existsSync(path));
  }

  note(notes: KeptNotes): void {
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeIfChanged(join(this.#folder, "notes.json"), JSON.stringify(notes));
  }

  /** Brings these files up to date. One that the agent has deleted stays, and one that it has moved goes. */
  async take(originals: string[]): Promise<void> {
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const taken: string[] = [];
    for (const original of originals) if (await this.#takeOne(original)) taken.push(original);
    const [paths, names] = [new Set(taken), new Set(taken.map(identityOf))];
    for (const original of this.#originals())
      if (!paths.has(original) && names.has(identityOf(original))) fs.rmSync(this.#copyOf(original));
  }

  /** The original paths of the files that only this copy has, beside those that are `present` in the agent's folder. */
  lost(present: string[] = []): string[] {
    const names = new Set(present.map(identityOf));
    return this.#originals().filter((path) => !names.has(identityOf(path)) && !isThere(path));
  }

  originalOf(copy: string): string {
    return join("/", relative(this.#files, copy));
  }

  /** With `asNew` they get today's date, or the agent would clean them up again as it starts. */
  putBack(originals: string[], { asNew = false } = {}): void {
    for (const original of originals) {
      const copy = this.#copyOf(original);
      const { atime, mtime } = fs.statSync(copy);
      fs.mkdirSync(dirname(original), { recursive: true, mode: 0o700 });
      if (!link(copy, original)) {
        const draft = `${original}.codetap`;
        fs.copyFileSync(copy, draft);
        fs.renameSync(draft, original);
      }
      fs.utimesSync(original, atime, asNew ? new Date() : mtime);
    }
  }

  remove(): void {
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  /** False if it is gone. */
  async #takeOne(original: string): Promise<boolean> {
    const copy = this.#copyOf(original);
    const [from, old] = [original, copy].map((path) => fs.statSync(path, { throwIfNoEntry: false }));
    if (!from?.isFile()) return false;
    const isLinked = old?.ino === from.ino && old.dev === from.dev;
    if (isLinked || (old?.size === from.size && old.mtimeMs > from.ctimeMs)) return true;
    const draft = join(this.#folder, "draft");
    fs.mkdirSync(dirname(copy), { recursive: true });
    fs.rmSync(draft, { force: true });
    if (!link(fs.realpathSync.native(original), draft, original))
      await fs.promises.copyFile(original, draft, fs.constants.COPYFILE_FICLONE);
    // An agent that writes on after its log was deleted begins an empty one, which must not replace the past.
    if (old && isLog(original) && from.size < old.size)
      fs.renameSync(copy, join(this.#folder, `earlier-${Date.now()}-${basename(copy)}`));
    fs.renameSync(draft, copy);
    return true;
  }

  #originals(): string[] {
    return filesUnder(this.#files).map((copy) => this.originalOf(copy));
  }

  #copyOf(original: string): string {
    return join(this.#files, original);
  }
}

/** In one form or the other. */
export function isThere(path: string): boolean {
  return formsOf(path).some((form) => fs.existsSync(form));
}

function identityOf(path: string): string {
  return HAS_ID.test(basename(path)) ? basename(formsOf(path)[0]) : path;
}

function isLog(path: string): boolean {
  return formsOf(path)[0].endsWith(".jsonl");
}

/** Only logs, since another file may be rewritten in place. */
function link(from: string, to: string, name = from): boolean {
  try {
    if (isLog(name)) fs.linkSync(from, to);
    return isLog(name);
  } catch {
    // It is on another disk, or this one has no hard links.
    return false;
  }
}
