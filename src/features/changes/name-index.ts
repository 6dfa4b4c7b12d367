import fs from "node:fs";
import { join, relative, resolve } from "node:path";
import { Serial } from "../../platform/async.ts";
import { realFolder } from "../../platform/folders.ts";
import { isInRepository } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { fold, matchNames, type Names } from "./name-match.ts";
import { PrivateFolder } from "./private-folder.ts";
import { gitFailed, literalPath, records, Repository } from "./repository.ts";
import { isWorthWalking, listFiles, MOST_WALKED } from "./search.ts";

const IDLE_MS = 2 * 60_000;
/** Some file systems keep times no finer than this, so a folder that changed so lately may change again unseen. */
const COARSE_MS = 2000;
const MAY_BE_GONE = { throwIfNoEntry: false } as const;

interface Folder extends Names {
  /** It has no slash at its end, since that would make a link count as its folder. */
  fullPath: string;
  /** Its time of change when its files were known. Undefined if it must be read again. */
  stamp?: number;
  /** The names in it that are left out. */
  ignored?: Set<string>;
}

interface Found {
  folder: Folder;
  entry: fs.Dirent;
}

const indexes = new Map<string, { index: NameIndex; timer: NodeJS.Timeout }>();

/** Starting git costs more than a search, so the repository is found only when git must be asked. */
type FindRepository = () => Promise<Repository | undefined>;

/**
 * The best matches among the files below a folder, as paths from it, which is where its agent looks for an `@file`. Its
 * names are kept for a while, for the next letter. Nothing of `codetapHome` is found.
 */
export async function searchNames(cwd: string, env: Env, codetapHome: string, query: string): Promise<string[]> {
  const folder = realFolder(cwd);
  const isInGit = isInRepository(folder);
  const hidden = await PrivateFolder.find(codetapHome, folder, folder);
  const key = `${isInGit} ${folder}`;
  const kept = indexes.get(key) ?? {
    index: new NameIndex(folder),
    timer: setTimeout(() => indexes.delete(key), IDLE_MS).unref(),
  };
  indexes.set(key, kept);
  kept.timer.refresh();
  let found: Promise<Repository | undefined> | undefined;
  const find: FindRepository = async () => (isInGit ? (found ??= Repository.find(folder, env)) : undefined);
  return kept.index.search(find, query, (path) => !hidden.hides(path));
}

/**
 * git lists the files once. After that, each search looks at every folder's time of change, and reads only those that
 * differ. Watching them would use up the watches that the user's own tools need, and could be late.
 */
class NameIndex {
  readonly #root: string;
  readonly #steps = new Serial();
  #folders = new Map<string, Folder>();
  /** The files with git's rules, and their times of change. Undefined until the folder is listed. */
  #rules: Map<string, number | undefined> | undefined;

  constructor(root: string) {
    this.#root = root;
  }

  search(find: FindRepository, query: string, isShown: (path: string) => boolean): Promise<string[]> {
    return this.#steps.run(async () => {
      try {
        const isSound = this.#rules && [...this.#rules].every(([path, stamp]) => stampOf(path) === stamp);
        if (!isSound || !(await this.#update(find))) await this.#list(await find());
      } catch (error) {
        this.#rules = undefined;
        throw error;
      }
      return matchNames(this.#folders.values(), query, isShown);
    });
  }

  async #list(repository: Repository | undefined): Promise<void> {
    const since = Date.now();
    const [paths, untracked] = await Promise.all([
      listFiles(this.#root, repository),
      this.#untrackedFolders(repository),
    ]);
    this.#folders = new Map();
    this.#folderAt("");
    for (const path of paths) {
      // A repository inside this one is listed with a slash at its end.
      const cut = path.lastIndexOf("/", path.length - 2) + 1;
      addFile(this.#folderAt(path.slice(0, cut)), path.slice(cut));
    }
    const nested = new Set(paths.filter((path) => path.endsWith("/")));
    const unread = new Set(untracked.filter((path) => !nested.has(path)).map((path) => this.#folderAt(path)));
    const rules = repository ? [`${repository.root}/.gitignore`, `${repository.root}/.git/info/exclude`] : [];
    for (const folder of this.#folders.values()) {
      // The list says nothing of empty folders, and only what git does not track can have any.
      const parent = this.#folders.get(parentOf(folder.path));
      if (!repository || (parent && unread.has(parent))) unread.add(folder);
      else if (!unread.has(folder)) folder.stamp = settled(stampOf(folder.fullPath, true), since);
      if (repository && folder.files.includes(".gitignore")) rules.push(join(folder.fullPath, ".gitignore"));
    }
    this.#rules = new Map(rules.map((path) => [path, stampOf(path)]));
  }

  async #untrackedFolders(repository: Repository | undefined): Promise<string[]> {
    if (!repository) return [];
    const prefix = this.#prefixIn(repository);
    const args = ["ls-files", "-z", "--others", "--directory", "--exclude-standard", "--", literalPath(prefix || ".")];
    return records(await repository.look(args)).flatMap((path) =>
      path.endsWith("/") ? path.slice(prefix.length) : [],
    );
  }

  /** False if git has new rules, so that everything must be listed again. */
  async #update(find: FindRepository): Promise<boolean> {
    let changed: Folder[] = [];
    for (const folder of this.#folders.values())
      if (folder.stamp === undefined || folder.stamp !== stampOf(folder.fullPath, true)) changed.push(folder);
    let walked = 0;
    while (changed.length > 0) {
      const found = changed.flatMap((folder) => this.#read(folder));
      if (found.length === 0) break;
      const repository = await find();
      walked += found.length;
      if (repository && walked > MOST_WALKED) return false;
      const ignored = await this.#ignoredAmong(found, repository);
      changed = [];
      for (const one of found) {
        const { folder, entry } = one;
        if (ignored.has(one)) (folder.ignored ??= new Set()).add(entry.name);
        else if (repository && entry.name === ".gitignore") return false;
        else if (!entry.isDirectory()) addFile(folder, entry.name);
        else if (repository || walked + this.#folders.size <= MOST_WALKED)
          changed.push(this.#folderAt(`${folder.path}${entry.name}/`));
      }
    }
    return true;
  }

  /** Drops what is gone from a folder, and gives what is new in it. */
  #read(folder: Folder): Found[] {
    const stamp = stampOf(folder.fullPath, true);
    if (stamp === undefined && folder.path) {
      // What was below it may still be reached, through a link that has taken its place.
      for (const path of this.#folders.keys()) if (path.startsWith(folder.path)) this.#folders.delete(path);
    }
    if (!this.#folders.has(folder.path)) return [];
    folder.stamp = settled(stamp, Date.now());
    const known = new Set(folder.files);
    const found: Found[] = [];
    folder.files = [];
    folder.foldedFiles = [];
    for (const entry of entriesOf(folder.fullPath)) {
      const { name } = entry;
      const isFolder = entry.isDirectory();
      if (isFolder && known.has(`${name}/`)) addFile(folder, `${name}/`);
      else if (known.has(name) && (!isFolder || fs.existsSync(join(folder.fullPath, name, ".git"))))
        addFile(folder, name);
      else if (name === ".git" || folder.ignored?.has(name)) continue;
      else if (!isFolder || !this.#folders.has(`${folder.path}${name}/`)) found.push({ folder, entry });
    }
    return found;
  }

  async #ignoredAmong(found: Found[], repository: Repository | undefined): Promise<Set<Found>> {
    if (!repository) return new Set(found.filter(({ entry }) => entry.isDirectory() && !isWorthWalking(entry.name)));
    const prefix = this.#prefixIn(repository);
    // The dot keeps a name that starts with a colon from being read as a pattern.
    const pathOf = ({ folder, entry }: Found): string => `./${prefix}${folder.path}${entry.name}`;
    const input = found.map((one) => `${pathOf(one)}\0`).join("");
    const result = await repository.tryLook(["check-ignore", "--no-index", "-z", "--stdin"], { input });
    if (result.code !== 0 && result.code !== 1) throw gitFailed("git cannot read this repository", result);
    const ignored = new Set(records(result.stdout));
    return new Set(found.filter((one) => ignored.has(pathOf(one))));
  }

  #prefixIn({ root }: Repository): string {
    const path = relative(root, this.#root);
    return path && `${path}/`;
  }

  /** Parents are always added before their children. */
  #folderAt(path: string): Folder {
    const known = this.#folders.get(path);
    if (known) return known;
    if (path) this.#folderAt(parentOf(path));
    const folder = { path, foldedPath: fold(path), fullPath: resolve(this.#root, path), files: [], foldedFiles: [] };
    this.#folders.set(path, folder);
    return folder;
  }
}

function addFile(folder: Folder, name: string): void {
  folder.files.push(name);
  folder.foldedFiles.push(fold(name));
}

function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/", path.length - 2) + 1);
}

/** A path's time of change, which no program can set back. It is undefined if a link has taken a folder's place. */
function stampOf(path: string, isFolder = false): number | undefined {
  try {
    const stats = fs.lstatSync(path, MAY_BE_GONE);
    return isFolder && !stats?.isDirectory() ? undefined : stats?.ctimeMs;
  } catch {
    return undefined;
  }
}

function settled(stamp: number | undefined, readAt: number): number | undefined {
  return stamp !== undefined && stamp < readAt - COARSE_MS ? stamp : undefined;
}

function entriesOf(path: string): fs.Dirent[] {
  try {
    return fs.readdirSync(path, { withFileTypes: true });
  } catch {
    return [];
  }
}
