import fs from "node:fs";
import { join } from "node:path";
import { errnoOf, listFolder } from "../../platform/files.ts";
import { sha256 } from "../../platform/secrets.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { SpecDeletion } from "../../protocol/spec.ts";
import { hashOf } from "./spec-folder.ts";
import type { SpecFiles } from "./spec-folder.ts";
import { SPEC_FILE } from "./work-tree.ts";

/** The folder may hold more than the spec and its attachments, and all of that goes too. */
export function planDeletion(id: string, spec: SpecFiles): SpecDeletion {
  const entries = entriesUnder(spec.folder, "");
  const stamps = entries.map(({ name, stats }) => [name, stats.ino, stats.size, stats.mtimeMs]);
  const hash = sha256(JSON.stringify([spec.folder, spec.text, hashOf(spec), stamps])).slice(0, 32);
  return { id, folder: spec.folder, files: entries.map(({ name }) => name), hash };
}

/** The spec's own file goes last, so that a deletion that fails half way can be tried again. */
export function deleteSpecFolder(folder: string): void {
  try {
    for (const name of listFolder(folder)) if (name !== SPEC_FILE) fs.rmSync(join(folder, name), { recursive: true });
    fs.rmSync(folder, { recursive: true });
  } catch (error) {
    const cause = errnoOf(error) ?? messageOf(error);
    throw new CodeTapError(
      "bad_folder",
      `${folder} could not be deleted whole (${cause}). See that you may write to it and its folders, and try again.`,
    );
  }
}

/** A link is listed and deleted as itself, and never followed. */
function entriesUnder(top: string, below: string): { name: string; stats: fs.Stats }[] {
  return listFolder(join(top, below))
    .toSorted()
    .flatMap((entry) => {
      const name = join(below, entry);
      const stats = fs.lstatSync(join(top, name), { throwIfNoEntry: false });
      if (!stats) return [];
      return stats.isDirectory() ? entriesUnder(top, name) : [{ name, stats }];
    });
}
