import fs from "node:fs";
import type { Stats } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { Serial } from "../../../platform/async.ts";
import { listFolder, statsOf } from "../../../platform/files.ts";
import { gitFoldersOf, writtenCommitOf } from "../../../platform/git-layout.ts";
import { digestOf } from "../../../platform/home.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { records } from "../../changes/repository.ts";
import { changedAt, isReadable, realFolders, STATS_AT_ONCE } from "./disk.ts";
import { BESIDE, foldersOf, IGNORED, indexLine, MARK, privateId, unrecordedId } from "./entries.ts";
import { limitsOf, listFiles, tooBig } from "./listing.ts";
import { findSpares, type Spare, takeSpares, unchanged } from "./spares.ts";
import { EMPTY_TREE } from "./store.ts";
import type { Store } from "./store.ts";

export interface Snapshot {
  tree: string;
  /** The moment that it stands for, by the clock that dates files. */
  at: number;
  /** The commit that was checked out. */
  head?: string;
  /** It may hold changes from after that moment, or lack some from before. */
  isLate?: boolean;
}

export interface Taking {
  /** Resolves once the files may change again, with whether the snapshot still has much to do. It never rejects. */
  read: Promise<boolean>;
  snapshot: Promise<Snapshot>;
}

export interface RecorderOptions {
  mostBytes: number;
  hides: (path: string) => boolean;
}

/** Each path of the index, with the id of its mark, or `FILE`. */
type Known = Map<string, string>;

/** What the index must hold, and which files must be read for that. */
interface Survey {
  wanted: Known;
  changed: Map<string, Stats>;
  bytes: number;
  /** A file has changed again already, and counts as it was in the snapshot before. */
  isGuess: boolean;
}

const FILE = "";
/** From so many files on, one pack is quicker to write than an object for each. */
const MANY = 100;
/** A folder that is too big is not walked again for so long. */
const REFUSED_MS = 10 * 60_000;

/** Takes snapshots of one folder. Its index remembers the last, so that only what has changed is read. */
export class Recorder {
  /** The indexes of all snapshots that are being taken. */
  static readonly #writing = new Set<string>();
  readonly store: Store;
  readonly root: string;
  readonly #options: RecorderOptions;
  readonly #index: string;
  readonly #serial = new Serial();
  #last: { known: Known; tree: string; writtenAt: number } | undefined;
  #refusal: { error: CodeTapError; until: number } | undefined;

  constructor(store: Store, root: string, options: RecorderOptions) {
    this.store = store;
    this.root = root;
    this.#options = options;
    this.#index = join(store.folder, `index-${digestOf(root).slice(0, 16)}`);
  }

  /** Whether a snapshot is using this index, or any in this folder. */
  static isWriting(path: string): boolean {
    return [...Recorder.#writing].some((index) => index.startsWith(path));
  }

  /**
   * The files as they were at `asOf`, as far as that can be known. If it is past by the time they are read, a file that
   * has changed since counts as it was in the snapshot before.
   */
  take(asOf = Infinity): Taking {
    let haveRead: (hasMore: boolean) => void = () => undefined;
    let releasedAt = Infinity;
    const read = new Promise<boolean>((resolve) => {
      haveRead = (hasMore) => {
        releasedAt = Math.min(releasedAt, Date.now());
        resolve(hasMore);
      };
    });
    const snapshot = this.#serial.run(async () => {
      if (this.#refusal && Date.now() < this.#refusal.until) throw this.#refusal.error;
      Recorder.#writing.add(this.#index);
      try {
        // A file that changes while git reads it fails a snapshot, and so does a damaged index.
        return await this.#take(asOf, haveRead).catch((error: unknown) => {
          if (error instanceof CodeTapError && (error.code === "too_large" || error.code === "disk_full")) throw error;
          fs.rmSync(this.#index, { force: true });
          return this.#take(Math.min(asOf, releasedAt), haveRead);
        });
      } catch (error) {
        if (error instanceof CodeTapError && error.code === "too_large" && !gitFoldersOf(this.root))
          this.#refusal = { error, until: Date.now() + REFUSED_MS };
        throw error;
      } finally {
        Recorder.#writing.delete(this.#index);
      }
    });
    void snapshot.catch(() => undefined).then(() => haveRead(false));
    return { read, snapshot };
  }

  async #take(asOf: number, haveRead: (hasMore: boolean) => void): Promise<Snapshot> {
    const { store, root } = this;
    const at = Math.min(asOf, Date.now());
    await store.create();
    if (!statsOf(root)) return { tree: EMPTY_TREE, at };
    const writtenAt = statsOf(this.#index)?.mtimeMs;
    const last = this.#last?.writtenAt === writtenAt ? this.#last : undefined;
    this.#last = undefined;
    const known = last?.known ?? (await this.#readIndex());
    const head = this.#head();
    head.catch(() => undefined);
    const { wanted, changed, bytes, isGuess } = await this.#survey(known, writtenAt === undefined ? Infinity : asOf);
    store.needRoom(bytes);

    const gone = [...known.keys()].filter((path) => !wanted.has(path)).map((path) => indexLine(path, undefined));
    const marks = [...wanted].filter(([path, id]) => id !== FILE && known.get(path) !== id);
    const unmarked = [...changed.keys()].filter((path) => known.get(path)).map((path) => indexLine(path, undefined));
    const lines = [...gone, ...unmarked, ...marks.map(([path, id]) => indexLine(path, { mode: MARK, id }))];
    if (lines.length > 0) await this.#git(["update-index", "-z", "--index-info"], lines.join(""));
    const isFirst = writtenAt === undefined && changed.size >= MANY && Date.now() < asOf;
    const spares = isFirst ? await findSpares(store, root, changed) : [];
    const spared = new Set(spares.map(({ path }) => path));
    await this.#read([...changed.keys()].filter((path) => !spared.has(path)));
    const isLate = isGuess || (writtenAt ?? Date.now()) > asOf || undefined;
    haveRead(spares.length > 0);
    const isAsWanted = await this.#readSpared(spares);

    const isSame = last && lines.length + changed.size === 0;
    const tree = isSame ? last.tree : (await this.#git(["write-tree"])).trim();
    // A file that has vanished meanwhile is not in the index after all.
    if (isSame || (isAsWanted && entriesIn(this.#index) === wanted.size))
      this.#last = { known: wanted, tree, writtenAt: statsOf(this.#index)?.mtimeMs ?? 0 };
    return { tree, at, head: await head, isLate };
  }

  /** A turn waits for every process that is started here, so git is asked only if it must be. */
  async #head(): Promise<string | undefined> {
    const folders = gitFoldersOf(this.root);
    const written = folders && writtenCommitOf(folders);
    if (!folders || written) return written;
    const { stdout } = await this.store.askUsers(this.root, ["rev-parse", "--quiet", "--verify", "HEAD"]);
    return stdout.trim() || undefined;
  }

  async #read(paths: string[]): Promise<void> {
    const bulk = paths.length < MANY ? [] : ["-c", "core.bigFileThreshold=1", "-c", "pack.compression=1"];
    const update = [...bulk, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
    if (paths.length > 0) await this.#git(update, paths.map((path) => `${path}\0`).join(""));
  }

  /** Reads these files while the agent is at work. Returns true if none of them changed meanwhile. */
  async #readSpared(spares: Spare[]): Promise<boolean> {
    const { store, root } = this;
    let read = spares;
    while (true) {
      try {
        await this.#read(read.map(({ path }) => path));
        break;
      } catch (error) {
        const fewer = await unchanged(root, spares);
        if (fewer.length >= read.length) throw error;
        read = fewer;
      }
    }
    const exact = new Set(await unchanged(root, spares));
    const overtaken = spares.filter((spare) => !exact.has(spare));
    if (overtaken.length === 0) return true;
    await this.#git(["update-index", "-z", "--index-info"], await takeSpares(store, root, overtaken));
    return false;
  }

  async #survey(known: Known, asOf: number): Promise<Survey> {
    const { store, root } = this;
    const { mostBytes, hides } = this.#options;
    const [top, differing] = await Promise.all([
      listFiles(store, root),
      this.#git(["diff-files", "-z", "--name-only", "--ignore-submodules"]),
    ]);
    const touched = new Set(records(differing));
    const limits = limitsOf(root);
    const isOpen = ((statsOf(root)?.mode ?? 0) & 0o044) !== 0;
    const wanted: Known = new Map();
    const changed = new Map<string, Stats>();
    const keep = (path: string): void => {
      for (const name of [path, path + BESIDE]) if (known.has(name)) wanted.set(name, known.get(name) ?? FILE);
    };
    const isReal = realFolders(root);
    let [looks, bytes, isGuess] = [0, 0, false];
    const isTooNew = (path: string): boolean => asOf < Date.now() && changedAt(join(root, path)) >= asOf;
    const guess = (path: string): void => {
      isGuess = true;
      keep(path);
    };

    for (let listings = [top]; listings.length > 0;) {
      const inner: string[] = [];
      for (const path of listings.flatMap(({ ignored }) => ignored)) wanted.set(path, IGNORED);
      const paths = listings.flatMap((listing) => listing.paths);
      if (wanted.size + paths.length > limits.files) throw tooBig(root);
      // git does not look into a submodule that has lost its `.git`.
      const isUnlisted = (folder: string): boolean =>
        listFolder(join(root, folder)).length > 0 &&
        ![...wanted.keys(), ...paths].some((path) => path.startsWith(`${folder}/`));
      for (const path of paths) {
        if (known.get(path) === FILE && !touched.has(path)) {
          keep(path);
          continue;
        }
        if (++looks % STATS_AT_ONCE === 0) await setImmediate();
        const full = join(root, path);
        const stats = hides(path) || !foldersOf(path).every(isReal) ? undefined : statsOf(full);
        const repository = stats?.isDirectory() ? gitFoldersOf(full) : undefined;
        // A worktree that lies inside is the folder of other sessions.
        if (repository && repository.own !== repository.common) wanted.set(path, IGNORED);
        else if (repository || (stats?.isDirectory() && !wanted.has(path) && isUnlisted(path))) inner.push(path);
        else if ((stats ?? known.has(path)) && isTooNew(path)) guess(path);
        else if (stats?.isFile() && (stats.size > mostBytes || !isReadable(full)))
          wanted.set(path, unrecordedId(stats));
        else if (stats?.isFile() || stats?.isSymbolicLink()) {
          const permissions = isOpen && privateId(stats);
          if (permissions) wanted.set(path + BESIDE, permissions);
          wanted.set(path, FILE);
          changed.set(path, stats);
          if ((bytes += stats.size) > limits.mb * 1e6) throw tooBig(root);
        }
      }
      listings = await Promise.all([...new Set(inner)].map((folder) => listFiles(store, root, folder)));
    }
    // A file that was new and has been deleted is in no listing.
    for (const path of touched) if (!wanted.has(path) && isTooNew(path)) guess(path);
    return { wanted, changed, bytes, isGuess };
  }

  async #readIndex(): Promise<Known> {
    // Only a git that was killed can have left this lock.
    fs.rmSync(`${this.#index}.lock`, { force: true });
    const lines = records(await this.#git(["ls-files", "-z", "--stage"]));
    return new Map(lines.map((line) => [line.slice(50), line.startsWith(MARK) ? line.slice(7, 47) : FILE]));
  }

  #git(args: string[], input?: string): Promise<string> {
    return this.store.git(args, { root: this.root, index: this.#index, input });
  }
}

/** Every version of git's index has the count at this place in its header. */
function entriesIn(index: string): number {
  return statsOf(index) ? fs.readFileSync(index).readUInt32BE(8) : 0;
}
