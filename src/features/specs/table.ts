import { join, relative } from "node:path";
import { isInside } from "../../platform/folders.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import { inheritsPathKey } from "../../platform/sqlite/path-keys.ts";
import type { ApprovedSpec, SpecCheck, SpecLanding } from "../../protocol/spec.ts";
import type { WorkTree } from "./work-tree.ts";

/**
 * The approved copies, the last check of each in each work tree, and the tasks that landed. A draft has no copy.
 * `project` is a repository's id throughout.
 */
export class SpecTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Brings a repository's rows up to date with where it is. Call it before reading them. */
  follow({ root, project, projectPath }: WorkTree): void {
    // In 0.1.0 each worktree of a bare repository was a project of its own.
    for (const path of new Set([projectPath, root]))
      if (this.places(path).length > 0 && inheritsPathKey(this.#db, path)) this.#inherit(path, project, projectPath);
    const select = "SELECT id, project_path AS path FROM specs WHERE project = ? AND project_path != ?";
    for (const { id, path } of this.#db.all<{ id: string; path: string }>(select, project, projectPath))
      this.#move({ project, projectPath }, id, path);
  }

  /** Results prove only the content that they were run for. */
  save({ project, projectPath }: Omit<WorkTree, "root">, spec: ApprovedSpec): void {
    this.#db.transaction(() => {
      if (this.find(project, spec.id)?.hash !== spec.hash) this.remove(project, spec.id);
      const update = "UPDATE SET details = excluded.details, project_path = excluded.project_path";
      const upsert = `INSERT INTO specs VALUES (?, ?, ?, ?) ON CONFLICT DO ${update}`;
      this.#db.run(upsert, project, spec.id, JSON.stringify(spec), projectPath);
    });
  }

  remove(project: string, id: string): void {
    this.#db.run("DELETE FROM specs WHERE project = ? AND id = ?", project, id);
  }

  find(project: string, id: string): ApprovedSpec | undefined {
    return this.#details<ApprovedSpec>("specs WHERE project = ? AND id = ?", project, id)[0];
  }

  /** Each id, with the work tree in which it was approved. */
  places(project: string): { id: string; root: string }[] {
    return this.#db.all("SELECT id, details ->> 'root' AS root FROM specs WHERE project = ?", project);
  }

  /** It does nothing once that content is no longer the approved one. */
  saveCheck(project: string, { id, hash }: ApprovedSpec, root: string, check: SpecCheck): void {
    const rows = "SELECT project, id, ?, ? FROM specs WHERE project = ? AND id = ? AND details ->> 'hash' = ?";
    this.#db.run(`INSERT OR REPLACE INTO spec_checks ${rows}`, root, JSON.stringify(check), project, id, hash);
  }

  findCheck(project: string, id: string, root: string): SpecCheck | undefined {
    return this.#details<SpecCheck>("spec_checks WHERE project = ? AND id = ? AND root = ?", project, id, root)[0];
  }

  /** A task that lands again replaces its earlier result. */
  saveLanding(project: string, id: string, landing: SpecLanding): void {
    const insert = "INSERT OR REPLACE INTO spec_landings VALUES (?, ?, ?, ?)";
    this.#db.run(insert, project, id, landing.taskId, JSON.stringify(landing));
  }

  /** Newest first. They stay when the spec is approved anew, or its approval is withdrawn. */
  landings(project: string, id: string): SpecLanding[] {
    return this.#details("spec_landings WHERE project = ? AND id = ? ORDER BY details ->> 'at' DESC", project, id);
  }

  /** Each id that has landings. */
  landed(project: string): string[] {
    const select = "SELECT DISTINCT id FROM spec_landings WHERE project = ?";
    return this.#db.all<{ id: string }>(select, project).map(({ id }) => id);
  }

  /** Removes all that is known of a spec. */
  forget(project: string, id: string): void {
    this.#db.transaction(() => {
      this.remove(project, id);
      this.#db.run("DELETE FROM spec_landings WHERE project = ? AND id = ?", project, id);
    });
  }

  transaction(work: () => void): void {
    this.#db.transaction(work);
  }

  #inherit(path: string, project: string, projectPath: string): void {
    this.#db.transaction(() => {
      for (const { id } of this.places(path)) {
        const where = "WHERE project = ? AND id = ?";
        const copy = `INSERT OR IGNORE INTO specs SELECT ?, id, details, ? FROM specs ${where}`;
        const checks = `UPDATE spec_checks SET project = ? ${where}`;
        if (this.#db.run(copy, project, projectPath, path, id) > 0) this.#db.run(checks, project, path, id);
        this.remove(path, id);
      }
    });
  }

  /** Another clone may stand at the old path by now, so no stored path may lead there. */
  #move(to: Omit<WorkTree, "root">, id: string, from: string): void {
    const moved = (path: string): string => (isInside(from, path) ? join(to.projectPath, relative(from, path)) : path);
    const spec = this.find(to.project, id);
    if (!spec) return;
    const attachments = spec.attachments.map((file) => ({ ...file, path: moved(file.path) }));
    const where = "WHERE project = ? AND id = ?";
    this.#db.transaction(() => {
      this.save(to, { ...spec, root: moved(spec.root), attachments });
      const update = `UPDATE OR REPLACE spec_checks SET root = ? ${where} AND root = ?`;
      for (const { root } of this.#db.all<{ root: string }>(`SELECT root FROM spec_checks ${where}`, to.project, id))
        this.#db.run(update, moved(root), to.project, id, root);
    });
  }

  #details<T>(from: string, ...values: string[]): T[] {
    const rows = this.#db.all<{ details: string }>(`SELECT details FROM ${from}`, ...values);
    return rows.map(({ details }) => JSON.parse(details) as T);
  }
}
