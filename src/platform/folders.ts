import fs from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { CodeTapError } from "../protocol/errors.ts";
import type { FolderListing } from "../protocol/machine.ts";
import { errnoOf } from "./files.ts";
import { expandTilde } from "./home.ts";
import { awaitsConsent, isUnasked, PRIVACY_FIX } from "./privacy.ts";

/** The real path of a folder that a user named. Agents key trust and history by it. */
export function realFolder(given: string): string {
  const path = expandTilde(given);
  if (!isAbsolute(path)) throw new CodeTapError("bad_folder", `"${given}" is not a full path. Start it with / or ~/.`);
  try {
    // macOS takes a name in any case. Only the native call gives the case that it has on disk.
    const real = fs.realpathSync.native(unlessAsking(path));
    fs.opendirSync(unlessAsking(real)).closeSync();
    return real;
  } catch (error) {
    if (error instanceof CodeTapError) throw error;
    const code = errnoOf(error) ?? "";
    if (code === "EPERM" && process.platform === "darwin")
      throw new CodeTapError("bad_folder", `macOS does not let CodeTap read ${path}. ${PRIVACY_FIX}`);
    const refused = "may not be opened by this user";
    const cause = { EACCES: refused, EPERM: refused, ENOTDIR: "is a file" }[code];
    throw new CodeTapError(
      "bad_folder",
      `The folder ${path} ${cause ?? "does not exist"}. Choose another, or create it.`,
    );
  }
}

function unlessAsking(path: string): string {
  if (!awaitsConsent(path)) return path;
  throw new CodeTapError(
    "bad_folder",
    `macOS is asking on its screen whether CodeTap may read ${path}. ${PRIVACY_FIX}`,
  );
}

/** False only if the folder is known to be gone. A folder that we may not look at is probably still there. */
export function mayBeFolder(path: string): boolean {
  try {
    return awaitsConsent(path) || (fs.statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false);
  } catch (error) {
    return errnoOf(error) === "EPERM";
  }
}

/** Compares the paths as text, so both should be real paths. */
export function isInside(root: string, path: string): boolean {
  return relative(root, path).split(sep)[0] !== "..";
}

export async function listSubfolders(given: string): Promise<FolderListing> {
  const path = realFolder(given);
  const folders = (await fs.promises.readdir(path, { withFileTypes: true }))
    .filter(
      (entry) =>
        !entry.name.startsWith(".") &&
        (entry.isDirectory() || (entry.isSymbolicLink() && mayBeFolder(join(path, entry.name)))),
    )
    .map(({ name }) => ({ name, path: join(path, name), isRepository: isRepository(join(path, name)) }))
    .toSorted((a, b) => a.name.localeCompare(b.name));
  return { path, parent: dirname(path) === path ? null : dirname(path), folders };
}

/** Gives the new folder's listing. It is no error if the folder exists already. */
export async function makeSubfolder(parent: string, given: string): Promise<FolderListing> {
  const name = given.trim();
  if (!name || /^\.\.?$|[/\p{Cc}]/u.test(name))
    throw new CodeTapError("bad_request", "A folder needs a name with no / in it. Choose another.");
  const path = join(realFolder(parent), name);
  await fs.promises.mkdir(path).catch((error: unknown) => {
    if (errnoOf(error) === "EEXIST") return;
    throw new CodeTapError(
      "bad_folder",
      `${path} could not be made (${errnoOf(error)}). Choose another place or name.`,
    );
  });
  return listSubfolders(path);
}

/** Listing the home folder must not make macOS ask about each guarded folder in it. */
function isRepository(folder: string): boolean {
  return !isUnasked(folder) && fs.existsSync(join(folder, ".git"));
}

/** The paths of these names in a folder and in each folder above it. */
export function pathsAbove(folder: string, ...names: string[]): string[] {
  const here = names.map((name) => join(folder, name));
  return folder === dirname(folder) ? here : [...here, ...pathsAbove(dirname(folder), ...names)];
}
