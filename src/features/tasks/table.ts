import { workTreesOf } from "../../platform/git.ts";
import { repositoryId } from "../../platform/repository-id.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import { inheritsPathKey } from "../../platform/sqlite/path-keys.ts";
import type { CheckedCriterion } from "../../protocol/check.ts";
import type { ApprovedSpec } from "../../protocol/spec.ts";
import type { LandBody, Task } from "../../protocol/task.ts";
import type { StoredUpload } from "../../protocol/upload.ts";
import type { Site } from "../worktrees/site.ts";
import type { Phase } from "./phases.ts";

/** A task's pull request, until that is merged. */
export interface Proposal {
  url: string;
  /** Oldest first, each with its git tree. */
  pushes: { commit: string; content: string }[];
  /** The results that the last push had, for its spec. */
  proved?: TaskRecord["criteria"];
  /** How many more times a failed check of the pull request may go to the worker. */
  fixesLeft: number;
  /** The worker has been given a failure. Its work is pushed, unasked, if the task's own checks pass. */
  isFixing?: true;
  /** When that fix began, and the files that had changes by then. */
  beforeFix?: { at: number; changed: string[] };
}

type Shown =
  | "leadId"
  | "raceId"
  | "isCleared"
  | "kind"
  | "title"
  | "unattended"
  | "reason"
  | "alarm"
  | "returns"
  | "changed"
  | "behind"
  | "obstacle";

/** All that another daemon needs to go on with a task. Its id is its session's. */
export interface TaskRecord extends Site, Pick<Task, Shown | "landed" | "createdAt"> {
  id: string;
  phase: Phase;
  phaseSince: number;
  /** The state that clients were last told, and since when it holds. */
  shown?: Pick<Task, "state" | "since">;
  brief: string;
  /** The user wrote the brief. */
  fromUser: boolean;
  /** The work tree that it was started from, whose config names the set-up command. */
  origin: string;
  spec?: Pick<ApprovedSpec, "id" | "text" | "attachments">;
  /** The sub-folder that it was started from, in which the worker runs. */
  folder?: string;
  /** One with a `folder` runs there, and the others at the top. */
  criteria: (CheckedCriterion & { folder?: string })[];
  /** The checks that were given with the task, and not by its project or its spec. */
  ownChecks?: string[];
  /** The git tree on which every check has passed. */
  provedOn?: string;
  setUp?: CheckedCriterion;
  /** A set-up has begun, and what it made is not noted yet. */
  isSettingUp?: true;
  /** The base has brought something in for which the set-up must run again before the next checks. */
  isSetUpStale?: boolean;
  /** The files in `byChecks` that were made by a run in which a check failed. */
  byFailedChecks?: string[];
  teardown?: CheckedCriterion;
  dev?: CheckedCriterion;
  /** When its dev server first started. */
  devSince?: number;
  /** The files that the last landing asked about, since the dev server may have written them. */
  strays?: string[];
  /** The user has stopped its dev server. */
  isDevOff?: boolean;
  /** The files that go with its brief. */
  uploads?: StoredUpload[];
  /** The first of the ten ports that are its own. */
  port?: number;
  /** The exact commands that the user has typed or approved for this task. */
  approved: string[];
  /** How many times it has been queued. */
  attempt: number;
  /** What the worker is told in place of the brief, when it next leaves the queue. */
  errand?: string;
  /** Its worker has been launched at least once. */
  hasStarted?: true;
  announcement?: string;
  /** The turns that began by this time have been judged, or were cut off. */
  judgedUpTo?: number;
  /** The running checks follow a turn, so that a failure can go back to the worker. */
  afterTurn?: boolean;
  report?: string;
  /** Files whose conflicts were handed to the worker. */
  conflicts?: string[];
  /** Where the branch had left its base, before the base took it in. */
  fork?: string;
  /** The git tree of its branch when it was last merged or pushed. */
  landedContent?: string;
  proposal?: Proposal;
  /** The landing that is under way, with the git tree of its work once that is known. */
  landing?: LandBody & { content?: string };
  /** The removal that is under way may lose work. */
  discard?: boolean;
  /** The last git process that changed something. It outlives a daemon that is killed. */
  git?: { pid: number; startTick?: string };
  /** The news that the user and the lead last had. */
  told?: string;
}

export class TaskTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  save(task: TaskRecord): void {
    this.#db.run("INSERT OR REPLACE INTO tasks VALUES (?, ?)", task.id, JSON.stringify(task));
  }

  remove(id: string): void {
    this.#db.run("DELETE FROM tasks WHERE id = ?", id);
  }

  all(): TaskRecord[] {
    return this.#select("tasks");
  }

  /** Keeps a removed task for as long as its pull request can still be merged. */
  keepRemoved(task: TaskRecord): void {
    this.#db.run("INSERT OR REPLACE INTO removed_tasks VALUES (?, ?)", task.id, JSON.stringify(task));
  }

  removed(): TaskRecord[] {
    return this.#select("removed_tasks");
  }

  forgetRemoved(id: string): void {
    this.#db.run("DELETE FROM removed_tasks WHERE id = ?", id);
  }

  /** Lets a command run in every task of a repository. */
  allow(repository: string, command: string): void {
    this.#db.run("INSERT OR IGNORE INTO allowed_commands VALUES (?, ?)", this.#keyOf(repository), command);
  }

  allowed(repository: string): string[] {
    return this.#db
      .all<{ command: string }>(
        "SELECT command FROM allowed_commands WHERE repository = ? ORDER BY rowid",
        this.#keyOf(repository),
      )
      .map(({ command }) => command);
  }

  forgetAllowed(repository: string): void {
    this.#db.run("DELETE FROM allowed_commands WHERE repository = ?", this.#keyOf(repository));
  }

  /** What was allowed belongs to the repository, and not to a path that another clone may take. */
  #keyOf(path: string): string {
    const key = repositoryId(path);
    // In 0.1.0 each worktree of a bare repository was a project of its own.
    for (const old of [path, ...workTreesOf(path)]) {
      const isUnderPath = this.#db.all("SELECT 1 FROM allowed_commands WHERE repository = ?", old).length > 0;
      if (isUnderPath && inheritsPathKey(this.#db, old))
        this.#db.run("UPDATE OR REPLACE allowed_commands SET repository = ? WHERE repository = ?", key, old);
    }
    return key;
  }

  #select(table: "tasks" | "removed_tasks"): TaskRecord[] {
    return this.#db
      .all<{ details: string }>(`SELECT details FROM ${table}`)
      .map(({ details }) => JSON.parse(details) as TaskRecord);
  }
}
