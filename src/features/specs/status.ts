// Who may change a spec's status, and where that is stored. Only the table counts; the file's line is for readers.
import { join } from "node:path";
import { CodeTapError } from "../../protocol/errors.ts";
import type { SpecStatus } from "../../protocol/spec.ts";
import { readFrontMatter, setField } from "./front-matter.ts";
import { readSpecFiles, updateSpecFolder } from "./spec-folder.ts";
import type { Shared } from "./specs.ts";
import { approvedCopy, SPECS } from "./work-tree.ts";
import type { WorkTree } from "./work-tree.ts";

/** Throws unless the caller may give the spec this status. An agent may not claim what no check has proved. */
export function checkStatusChange(
  { table, checks }: Shared,
  tree: WorkTree,
  id: string,
  { status, byAgent }: { status: SpecStatus; byAgent: boolean },
): void {
  const approved = status === "draft" ? table.find(tree.project, id) : approvedCopy(table, tree, id);
  if (!byAgent || !approved || status === approved.status || status === "in progress") return;
  if (status !== "done")
    throw new CodeTapError("forbidden", "Only the user can approve a spec, or withdraw that. Ask them to.");
  if (checks.find(tree, id)?.state === "passed") return;
  if (!approved.criteria.some(({ command }) => command))
    throw new CodeTapError(
      "forbidden",
      `${id} has no command to prove it done. Ask the user to judge it, and to mark it done.`,
    );
  throw new CodeTapError(
    "forbidden",
    `${id} is done once its check has passed, or the user says so. Run the check, and fix what fails.`,
  );
}

export function setStatus({ table }: Shared, tree: WorkTree, id: string, status: SpecStatus): void {
  const approved = table.find(tree.project, id);
  // In another worktree, the new line would become a change that lands.
  if (!approved || approved.root === tree.root) writeStatusLine(tree, id, status);
  if (status === "draft") table.remove(tree.project, id);
  else if (approved) table.save(tree, { ...approved, status });
}

/** The line decides nothing, so it is no failure if the file cannot take it. */
export function writeStatusLine({ root }: WorkTree, id: string, status: SpecStatus): void {
  const files = readSpecFiles(join(root, SPECS, id));
  if (readFrontMatter(files.text).problems.length > 0) return;
  try {
    updateSpecFolder(files, setField(files.text, "status", status));
  } catch (error) {
    if (!(error instanceof CodeTapError)) throw error;
  }
}
