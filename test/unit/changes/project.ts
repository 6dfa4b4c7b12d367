import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { searchNames } from "../../../src/features/changes/name-index.ts";
import { WorkFolder } from "../../../src/features/changes/work-folder.ts";
import { findExecutable } from "../../../src/platform/programs.ts";
import { scratchFolder } from "../scratch.ts";

/** A folder for one test, with a home of its own beside it. */
export class Project {
  readonly home = realpathSync(scratchFolder());
  readonly root = join(this.home, "project");
  readonly env = { PATH: process.env.PATH ?? "", HOME: this.home, GIT_CONFIG_NOSYSTEM: "1" };

  constructor(files: Record<string, string | Buffer> = {}) {
    mkdirSync(this.root);
    this.write({ "../.gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n" });
    this.write(files);
  }

  /** A repository whose first commit holds these files. */
  static committed(files: Record<string, string | Buffer>): Project {
    const project = new Project(files);
    project.git("init");
    project.commitAll();
    return project;
  }

  /** A bare clone, with the worktrees `../p/main` and `../p/feat`. */
  static bare(path: string): Project {
    const project = Project.committed({ "src/a": "1\n" });
    project.git("clone", "--bare", ".", path);
    for (const name of ["feat", "main"]) project.git("-C", path, "worktree", "add", project.at(`../p/${name}`));
    return project;
  }

  write(files: Record<string, string | Buffer>, mode?: number): void {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(this.at(path)), { recursive: true });
      writeFileSync(this.at(path), content, { mode });
    }
  }

  at(path: string): string {
    return join(this.root, path);
  }

  has(path: string): boolean {
    return existsSync(this.at(path));
  }

  /** A PATH on which this is the only program. */
  pathWith(program: string): string {
    const folder = join(this.home, `only-${program}`);
    mkdirSync(folder);
    symlinkSync(findExecutable(program, this.env.PATH)!, join(folder, program));
    return folder;
  }

  git(...args: string[]): string {
    return execFileSync("git", args, { cwd: this.root, env: this.env, encoding: "utf8", stdio: "pipe" });
  }

  commitAll(): void {
    this.git("add", "-A");
    this.git("commit", "-m", "Step");
  }

  search(query: string, folder = ".", codetapHome = "../.codetap"): Promise<string[]> {
    return searchNames(this.at(folder), this.env, this.at(codetapHome), query);
  }

  open(folder = ".", codetapHome = "../.codetap"): Promise<WorkFolder> {
    return WorkFolder.open(this.at(folder), this.env, this.at(codetapHome));
  }
}
