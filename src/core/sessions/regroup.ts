import { ignoreDiskFull } from "../../platform/disk.ts";
import { locate, workTreesOf } from "../../platform/git.ts";
import { isUnasked } from "../../platform/privacy.ts";
import type { SessionTable } from "../store/sessions.ts";

/** Moves sessions whose stored project is really a worktree, as of a bare repository, to that repository's project. */
export function regroupProjects(table: SessionTable): void {
  for (const path of table.projectPaths()) {
    // This is no reason to make macOS ask about a folder.
    if (isUnasked(path)) continue;
    const { project } = locate(path);
    if (project.path !== path && workTreesOf(project.path).includes(path))
      ignoreDiskFull(() => table.moveProject(path, project.path));
  }
}
