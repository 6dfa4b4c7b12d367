import { realFolder } from "../../platform/folders.ts";
import { locate, mainWorkTreeOf } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { branchOf, commitOf, listBranches, refOf, refuseIfBadName } from "../changes/refs.ts";
import { Repository } from "../changes/repository.ts";

const SLUG_LENGTH = 32;

/** The top of a bare repository is no work tree, so its main one stands for it. */
export function folderToStartIn(cwd: string): string {
  const folder = realFolder(cwd);
  return locate(folder).project.path === folder ? mainWorkTreeOf(folder) : folder;
}

/** The work tree of a folder, if tasks can start from it. */
export async function openOrigin(cwd: string, env: Env): Promise<Repository> {
  const folder = folderToStartIn(cwd);
  const origin = await Repository.find(folder, env);
  if (!origin) {
    throw new CodeTapError(
      "bad_folder",
      `${folder} is not in a git repository, and a task needs one for its worktree. Run \`git init\` and commit there, or use \`codetap new\`.`,
    );
  }
  if ((await listBranches(origin)).length > 0 || (await commitOf(origin, "HEAD"))) return origin;
  throw new CodeTapError(
    "bad_folder",
    `${origin.root} has no commit yet, so a task has nothing to start from. Make a first commit.`,
  );
}

export async function chooseBase(origin: Repository, given?: string): Promise<{ base: string; startCommit: string }> {
  const base = given ?? (await branchOf(origin));
  if (base === undefined)
    throw new CodeTapError("bad_request", `${origin.root} is on no branch. Check one out, or name a base branch.`);
  const startCommit = (await listBranches(origin)).includes(base) && (await commitOf(origin, refOf(base)));
  if (startCommit) return { base, startCommit };
  const fault = given === undefined ? `The branch "${base}" has no commit yet` : `There is no branch "${base}" here`;
  throw new CodeTapError("bad_request", `${fault}. Name a base that \`git branch\` lists.`);
}

/** A name that no branch has, nor any of `reserved`. */
export async function chooseBranch(
  origin: Repository,
  wanted: { branch?: string; title: string; id: string; prefix?: string },
  reserved: string[],
): Promise<string> {
  const taken = [...(await listBranches(origin)), ...reserved];
  const { branch, title, id, prefix = "task" } = wanted;
  if (branch === undefined) {
    const [slug, unique] = [slugOf(title), `${slugOf(title)}-${id.slice(0, 8)}`];
    return [`${prefix}/${slug}`, `${prefix}/${unique}`].find((name) => !clashOf(name, taken)) ?? `${prefix}-${unique}`;
  }
  await refuseIfBadName(origin, branch);
  const clash = clashOf(branch, taken);
  if (!clash) return branch;
  throw new CodeTapError(
    "conflict",
    `There is already a branch "${clash}", so the task cannot have "${branch}". Choose another name, or leave it out.`,
  );
}

export function slugOf(text: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .match(/[a-z\d]+/g) ?? ["work"];
  const whole = words.join("-");
  return whole.length <= SLUG_LENGTH ? whole : whole.slice(0, SLUG_LENGTH + 1).replace(/-[^-]*$|.$/, "");
}

/** A branch is a file, so `a` rules out `a/b`, and on macOS `A` too. */
function clashOf(name: string, taken: string[]): string | undefined {
  const path = `${name.toLowerCase()}/`;
  return taken.find((other) => {
    const otherPath = `${other.toLowerCase()}/`;
    return otherPath.startsWith(path) || path.startsWith(otherPath);
  });
}
