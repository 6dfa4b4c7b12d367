import fs from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { isInside, realFolder } from "../../platform/folders.ts";
import { locate, topOf, workTreesOf } from "../../platform/git.ts";
import { repositoryId } from "../../platform/repository-id.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { ApprovedSpec } from "../../protocol/spec.ts";
import type { SpecTable } from "./table.ts";

export const SPECS = "specs";
export const SPEC_FILE = "spec.md";
export const IS_ID = /^\d{3,9}-[^/]+$/;

/** A folder that has specs, and runs their commands. */
export interface WorkTree {
  /** The top of the git work tree, else the folder itself. */
  root: string;
  /** What approvals belong to: the same for a repository and its worktrees, and another for a clone or a copy. */
  project: string;
  /** Where the repository is now. */
  projectPath: string;
}

export function workTreeOf(cwd: string): WorkTree {
  const root = topOf(realFolder(cwd));
  const { project } = locate(root);
  // Any folder can say that it is a worktree. Only one that the repository names in turn counts.
  const isLinked = root !== project.path && workTreesOf(project.path).includes(root);
  const projectPath = isLinked ? realFolder(project.path) : root;
  return { root, project: repositoryId(projectPath), projectPath };
}

/** Whether a stored path is still a work tree of this project. Another clone may have taken it. */
export function isWorkTreeOf({ project }: WorkTree, root: string): boolean {
  try {
    return workTreeOf(root).project === project;
  } catch {
    return false;
  }
}

/** The folder of the specs, which need not exist. A link may not lead it out of the work tree. */
export function specsFolder(root: string): string {
  const folder = join(root, SPECS);
  if (!fs.existsSync(folder) || isInside(root, fs.realpathSync.native(folder))) return folder;
  throw new CodeTapError("forbidden", `${folder} is a link that leads outside the project. Make it a folder.`);
}

/** In the order of their numbers. A folder that is a link does not count. */
export function specIdsIn(root: string): string[] {
  const folder = specsFolder(root);
  const stat = (...path: string[]): fs.Stats | undefined =>
    fs.lstatSync(join(folder, ...path), { throwIfNoEntry: false });
  return listFolder(folder)
    .filter((id) => IS_ID.test(id) && stat(id)?.isDirectory() && stat(id, SPEC_FILE))
    .toSorted(byNumber);
}

/** `given` is a whole id, its number, or its words. */
export function matchId(ids: string[], given: string): string {
  const [id, ...others] = ids.includes(given) ? [given] : ids.filter((one) => isMeant(one, given));
  if (!id)
    throw new CodeTapError("not_found", `This project has no spec "${given}". \`codetap spec list\` shows them.`);
  if (others.length === 0) return id;
  throw new CodeTapError("conflict", `"${given}" could be ${[id, ...others].join(" or ")}. Give the whole name.`);
}

/** A number means the spec that this work tree has under it, before one that was approved and has since gone. */
export function approvedCopy(table: SpecTable, { root, project }: WorkTree, given: string): ApprovedSpec {
  const here = specIdsIn(root);
  const id = matchId(
    here.some((one) => isMeant(one, given)) ? here : table.places(project).map((place) => place.id),
    given,
  );
  const copy = table.find(project, id);
  if (copy) return copy;
  throw new CodeTapError(
    "needs_consent",
    `${id} is not approved here, whatever its file says. The user approves it on the phone, or with \`codetap spec approve ${id}\`.`,
  );
}

/** The id of a new spec. Its number follows the highest in any of the project's worktrees, and in `known`. */
export function nextId({ root, projectPath }: WorkTree, known: string[], title: string): string {
  const folders = [root, projectPath, ...workTreesOf(projectPath)].map((tree) => join(tree, SPECS));
  const taken = folders.flatMap((folder) =>
    // A date starts with four digits too.
    listFolder(folder).filter(
      (name) => /^\d{3}-/.test(name) || (IS_ID.test(name) && fs.existsSync(join(folder, name, SPEC_FILE))),
    ),
  );
  const number = Math.max(0, ...[...taken, ...known].map(numberOf)) + 1;
  return `${String(number).padStart(3, "0")}-${slugOf(title)}`;
}

export function byNumber(a: string, b: string): number {
  return numberOf(a) - numberOf(b) || a.localeCompare(b);
}

function isMeant(id: string, given: string): boolean {
  return /^\d+$/.test(given) ? numberOf(id) === Number(given) : [id, id.slice(id.indexOf("-") + 1)].includes(given);
}

function numberOf(id: string): number {
  return Number.parseInt(id, 10);
}

function slugOf(title: string): string {
  const bare = title
    .normalize("NFD")
    .replace(/(?<=[a-z])\p{M}+/giu, "")
    .normalize("NFC")
    .toLowerCase();
  const words = bare.replace(/['’]/g, "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["spec"];
  return Array.from(words.slice(0, 6).join("-")).slice(0, 48).join("").replace(/-$/, "");
}
