import { join } from "node:path";
import { gitFoldersOf } from "../../../platform/git-layout.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { records } from "../../changes/repository.ts";
import { realFolders } from "./disk.ts";
import { foldersOf } from "./entries.ts";
import type { Store } from "./store.ts";

export interface Listing {
  /** A submodule, or a repository inside, is listed as one. A tracked file may no longer exist. */
  paths: string[];
  /** Files and whole folders. */
  ignored: string[];
}

/** A folder that is no repository may be anything, such as all of the user's documents. */
export const LIMITS = { repository: { files: 200_000, mb: 2000 }, folder: { files: 20_000, mb: 200 } };

/** With no repository, nobody has had a reason to write a `.gitignore`. */
const USUALLY_IGNORED = ["node_modules", ".venv", "__pycache__", ".DS_Store", ".env", ".env.*"];
const LONG_PATH = 300;

/** What git sees below `folder`, as paths from `root`. */
export async function listFiles(store: Store, root: string, folder = ""): Promise<Listing> {
  const top = join(root, folder);
  const isRepository = gitFoldersOf(top) !== undefined;
  const list = async (...which: string[]): Promise<string[]> => {
    const args = ["ls-files", "-z", "--others", "--exclude-standard", ...which];
    const options = { maxOutput: LIMITS[isRepository ? "repository" : "folder"].files * LONG_PATH };
    const asked = isRepository ? await store.askUsers(top, args, options) : undefined;
    const plain = [...args, ...USUALLY_IGNORED.map((name) => `--exclude=${name}`)];
    // A repository that git cannot read still has files.
    const result = asked?.code === 0 || asked?.cut ? asked : await store.tryGit(plain, { root: top, ...options });
    if (result.cut) throw tooBig(root);
    if (result.code !== 0) throw new CodeTapError("conflict", `git cannot list the files of ${top}. ${result.stderr}`);
    return records(result.stdout);
  };
  const [tagged, ignored] = await Promise.all([list("--cached", "-t"), list("--ignored", "--directory")]);
  const fromRoot = (path: string): string => (folder ? `${folder}/` : "") + path.replace(/\/$/, "");
  // git also names a folder that only happens to hold nothing but ignored files, and then those files too.
  const opened = new Set(ignored.map(fromRoot).flatMap(foldersOf));
  // "S" is what git skips: all that a sparse checkout leaves out, but also a file whose edits the user keeps from git.
  const isReal = realFolders(top);
  const mayExist = (line: string): boolean => !line.startsWith("S") || foldersOf(line.slice(2)).every(isReal);
  return {
    paths: tagged.filter(mayExist).map((line) => fromRoot(line.slice(2))),
    ignored: ignored.map(fromRoot).filter((path) => !opened.has(path)),
  };
}

export function limitsOf(root: string): (typeof LIMITS)["folder"] {
  return gitFoldersOf(root) ? LIMITS.repository : LIMITS.folder;
}

export function tooBig(root: string): CodeTapError {
  const { files, mb } = limitsOf(root);
  const fix = gitFoldersOf(root) ? "Add what is built or downloaded to .gitignore." : "Work in a project's own folder.";
  return new CodeTapError("too_large", `${root} has over ${files.toLocaleString("en")} files or ${mb} MB. ${fix}`);
}
