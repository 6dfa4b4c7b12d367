import fs from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { formsOf } from "../../agents/conversation/compressed.ts";
import { filesUnder, listFolder, parseJson, readText, writeIfChanged } from "../../platform/files.ts";
import type { Home } from "../../platform/home.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { KeptLinks } from "./kept-links.ts";

const FOLDER = "kept";
/** Two files whose names have the same id are the same file, in whichever folders they lie. */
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
 * original also while the daemon is down. On another disk they are copies, and `KeptLinks` does that.
 */
export class KeptCopy {
  readonly #folder: string;
  readonly #files: string;
  readonly #links: KeptLinks;

  static of(home: Home, { adapter, conversationId }: Pick<SessionRecord, "adapter" | "conversationId">): KeptCopy {
    return new KeptCopy(join(home.root, FOLDER, `${adapter}-${encodeURIComponent(conversationId ?? "")}`));
  }

  static all(home: Home): KeptCopy[] {
    return listFolder(join(home.root, FOLDER)).map((name) => new KeptCopy(join(home.root, FOLDER, name)));
  }

  private constructor(folder: string) {
    this.#folder = folder;
    this.#files = join(folder, "files");
    this.#links = new KeptLinks(folder);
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
  async take(originals: string[], agentHome: string): Promise<void> {
    this.catchUp();
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const taken: string[] = [];
    for (const original of originals) if (await this.#takeOne(original, agentHome)) taken.push(original);
    const [paths, names] = [new Set(taken), new Set(taken.map(identityOf))];
    for (const original of this.#originals())
      if (!paths.has(original) && names.has(identityOf(original))) fs.rmSync(this.#copyOf(original));
  }

  /** Whether what the agent adds to this file is kept with no help from the daemon, as far as that can be. */
  follows(original: string): boolean {
    const links = [this.#copyOf(original), this.#links.find(original)];
    return !isLog(original) || links.some((path) => path && isSameFile(path, original));
  }

  /** Takes in the last state of each linked log that the agent has deleted, moved or replaced. */
  catchUp(): void {
    for (const original of this.#originals()) {
      const linked = this.#links.find(original);
      if (linked && !isSameFile(linked, original)) this.#takeLinked(original, linked);
    }
  }

  /** Leaves nothing in the agent's home, and gives the folder that was there. */
  unlink(): string | undefined {
    this.catchUp();
    return this.#links.remove();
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
    this.catchUp();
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
    this.#links.remove();
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  /** False if it is gone. */
  async #takeOne(original: string, agentHome: string): Promise<boolean> {
    const copy = this.#copyOf(original);
    const [from, old] = [original, copy].map((path) => fs.statSync(path, { throwIfNoEntry: false }));
    if (!from?.isFile()) return false;
    if (!isSameFile(copy, original) && !(old?.size === from.size && old.mtimeMs > from.ctimeMs)) {
      const draft = join(this.#folder, "draft");
      fs.mkdirSync(dirname(copy), { recursive: true });
      fs.rmSync(draft, { force: true });
      if (!link(fs.realpathSync.native(original), draft, original))
        await fs.promises.copyFile(original, draft, fs.constants.COPYFILE_FICLONE);
      // A link may have given a later state meanwhile.
      if (fs.statSync(copy, { throwIfNoEntry: false })?.ino === old?.ino) this.#replace(original, draft);
    }
    if (!this.follows(original)) this.#links.add(original, agentHome);
    return true;
  }

  #takeLinked(original: string, linked: string): void {
    // A take may be writing the other draft.
    const draft = join(this.#folder, "draft-of-link");
    const { atime, mtime } = fs.statSync(linked);
    fs.copyFileSync(linked, draft);
    fs.utimesSync(draft, atime, mtime);
    this.#replace(original, draft);
    this.#links.drop(original);
  }

  #replace(original: string, draft: string): void {
    const copy = this.#copyOf(original);
    // An agent that writes on after its log was deleted begins an empty one, which must not replace the past.
    if (isLog(original) && fs.statSync(draft).size < (fs.statSync(copy, { throwIfNoEntry: false })?.size ?? 0))
      fs.renameSync(copy, join(this.#folder, `earlier-${Date.now()}-${basename(copy)}`));
    fs.renameSync(draft, copy);
  }

  #originals(): string[] {
    return filesUnder(this.#files).map((copy) => this.originalOf(copy));
  }

  #copyOf(original: string): string {
    return join(this.#files, original);
  }
}

/** Whether the file exists, compressed or not. */
export function isThere(path: string): boolean {
  return formsOf(path).some((form) => fs.existsSync(form));
}

function isSameFile(...paths: [string, string]): boolean {
  const [one, other] = paths.map((path) => fs.statSync(path, { throwIfNoEntry: false }));
  return one !== undefined && one.ino === other?.ino && one.dev === other.dev;
}

function identityOf(path: string): string {
  return HAS_ID.test(basename(path)) ? basename(formsOf(path)[0]) : path;
}

function isLog(path: string): boolean {
  return formsOf(path)[0].endsWith(".jsonl");
}

/** Makes a hard link, and says whether it did. Only logs are linked, since another file may be rewritten in place. */
function link(from: string, to: string, name = from): boolean {
  try {
    if (isLog(name)) fs.linkSync(from, to);
    return isLog(name);
  } catch {
    // It is on another disk, or this one has no hard links.
    return false;
  }
}
