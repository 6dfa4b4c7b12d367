import { existsSync, readFileSync } from "node:fs";
import { merge } from "../../src/features/tasks/git/merge.ts";
import { unsavedIn } from "../../src/features/worktrees/unsaved.ts";
import { Worktree } from "../../src/features/worktrees/worktree.ts";
import type { Unsaved } from "../../src/protocol/task.ts";
import { Project } from "../unit/changes/project.ts";

/** A repository with the worktree of one task beside it. */
export class TaskSite {
  readonly project: Project;
  readonly folder: string;
  readonly branch: string;
  readonly startCommit: string;

  private constructor(project: Project, name: string) {
    this.project = project;
    this.folder = project.at(`../worktrees/${name}`);
    this.branch = `task/${name.replaceAll(" ", "-")}`;
    this.startCommit = project.git("rev-parse", "main").trim();
  }

  static async create(project = Project.committed({ "a.txt": "one\n", "b.txt": "one\n" }), name = "it's $x; #1") {
    const site = new TaskSite(project, name);
    await (await site.open()).checkOut();
    return site;
  }

  open(): Promise<Worktree> {
    const { project, folder, branch, startCommit } = this;
    return Worktree.open(
      { repository: project.root, worktree: folder, branch, base: "main", startCommit },
      project.env,
    );
  }

  write(files: Record<string, string>): void {
    const below = `../worktrees/${this.folder.split("/").at(-1)}`;
    this.project.write(Object.fromEntries(Object.entries(files).map(([path, text]) => [`${below}/${path}`, text])));
  }

  git(...args: string[]): string {
    return this.project.git("-C", this.folder, ...args);
  }

  commitAll(message: string): void {
    this.git("add", "-A");
    this.git("commit", "-m", message);
  }

  async land(conflicts: string[] = []): Promise<{ commit: string; fork: string }> {
    return merge(await this.open(), { conflicts, message: "The work" });
  }

  async unsaved(): Promise<Omit<Unsaved, "fingerprint" | "remade">> {
    const { edited, untracked, ignored, commits } = await unsavedIn(await this.open(), []);
    return { edited, untracked, ignored, commits };
  }

  inMain(path: string): string | undefined {
    return existsSync(this.project.at(path)) ? readFileSync(this.project.at(path), "utf8") : undefined;
  }

  /** Every branch, and what is staged, edited or untracked in both work trees. */
  state(): string[] {
    const looks = [["status", "--porcelain", "--ignored"], ["diff"], ["diff", "--cached"], ["for-each-ref"]];
    return looks.flatMap((args) => [this.project.git(...args), this.git(...args)]);
  }
}
