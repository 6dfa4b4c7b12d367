import type { Database } from "../../platform/sqlite/database.ts";
import type { ApprovedSpec, SpecCheck, SpecLanding } from "../../protocol/spec.ts";

/** The approved copies, the last check of each in each work tree, and the tasks that landed. A draft has no copy. */
export class SpecTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Results prove only the content that they were run for. */
  save(project: string, spec: ApprovedSpec): void {
    this.#db.transaction(() => {
      if (this.find(project, spec.id)?.hash !== spec.hash) this.remove(project, spec.id);
      const upsert = "INSERT INTO specs VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET details = excluded.details";
      this.#db.run(upsert, project, spec.id, JSON.stringify(spec));
    });
  }

  remove(project: string, id: string): void {
    this.#db.run("DELETE FROM specs WHERE project = ? AND id = ?", project, id);
  }

  find(project: string, id: string): ApprovedSpec | undefined {
    return this.#details<ApprovedSpec>("specs WHERE project = ? AND id = ?", project, id);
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
    return this.#details<SpecCheck>("spec_checks WHERE project = ? AND id = ? AND root = ?", project, id, root);
  }

  /** A task that lands again replaces its earlier result. */
  saveLanding(project: string, id: string, landing: SpecLanding): void {
    const insert = "INSERT OR REPLACE INTO spec_landings VALUES (?, ?, ?, ?)";
    this.#db.run(insert, project, id, landing.taskId, JSON.stringify(landing));
  }

  /** Newest first. They stay when the spec is approved anew, or its approval is withdrawn. */
  landings(project: string, id: string): SpecLanding[] {
    const select = "SELECT details FROM spec_landings WHERE project = ? AND id = ? ORDER BY details ->> 'at' DESC";
    return this.#db.all<{ details: string }>(select, project, id).map((row) => JSON.parse(row.details) as SpecLanding);
  }

  transaction(work: () => void): void {
    this.#db.transaction(work);
  }

  #details<T>(from: string, ...values: string[]): T | undefined {
    const [row] = this.#db.all<{ details: string }>(`SELECT details FROM ${from}`, ...values);
    return row && (JSON.parse(row.details) as T);
  }
}
