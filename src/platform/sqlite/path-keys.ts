import { existedAt } from "../repository-id.ts";
import type { Database } from "./database.ts";

/**
 * Release 0.1.0 kept approvals under a project's path. They belong to the repository that was there at the upgrade, and
 * to no later one. If this is true, the caller moves its rows from the path to the `repositoryId`.
 */
export function inheritsPathKey(db: Database, projectPath: string): boolean {
  const [key] = db.all<{ until: number }>("SELECT until FROM path_keys WHERE path = ?", projectPath);
  return key !== undefined && existedAt(projectPath, key.until);
}
