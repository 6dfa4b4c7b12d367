// What GitHub holds for the stand-in of gh: bare repositories, and pull requests in the terms of its GraphQL schema.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context, Said } from "../../src/features/pull-requests/query.ts";
import { readText } from "../../src/platform/files.ts";
import { REPOSITORY } from "./programs.ts";

interface Pull {
  number: number;
  state: "OPEN" | "MERGED" | "CLOSED";
  /** Of the repository that holds its branch. */
  owner: string;
  branch: string;
  base: string;
  title: string;
  body: string;
  draft: boolean;
  /** Its last commit, where that is not its branch's. */
  head?: string;
  comments: Said[];
  reviews: Said[];
  threads: { isResolved: boolean; path: string; line: number; originalLine: number; comments: { nodes: Said[] } }[];
}

interface State {
  host: string;
  /** Of the repository that takes pull requests. */
  owner: string;
  /** Each owner's bare repository. */
  repositories: Record<string, string>;
  pulls: Pull[];
  /** By commit. */
  checks: Record<string, Context[]>;
  /** By job. */
  logs: Record<number, string>;
  fault?: "signed out" | "offline";
  /** It is a gh from before 2.97. */
  isOld?: boolean;
  /** The token may not read checks. */
  hidesChecks?: boolean;
}

export class GitHub {
  readonly #home: string;
  readonly #env: NodeJS.ProcessEnv;
  #ids = 30_000_000_000;

  /** Puts the stand-in into `bin`, and gives the repository at `root` an `origin` that has its `main`. */
  constructor({ home, env }: { home: string; env: NodeJS.ProcessEnv }, root: string, bin: string) {
    this.#home = home;
    this.#env = env;
    mkdirSync(bin, { recursive: true });
    for (const path of [join(bin, "gh"), join(home, "github")]) rmSync(path, { recursive: true, force: true });
    symlinkSync(join(REPOSITORY, "test", "support", "gh.mjs"), join(bin, "gh"));
    this.#write({ host: "github.example", owner: "acme", repositories: {}, pulls: [], checks: {}, logs: {} });
    this.addRemote(root, "origin", "acme");
  }

  get state(): State {
    return JSON.parse(readFileSync(join(this.#home, "github.json"), "utf8")) as State;
  }

  /** The newest. */
  get pull(): Pull {
    return this.state.pulls.at(-1)!;
  }

  get calls(): string[] {
    return (readText(join(this.#home, "github.json.calls")) ?? "").split("\n").filter(Boolean);
  }

  addRemote(root: string, name: string, owner: string): void {
    const path = join(this.#home, "github", owner, "shop.git");
    this.#git(root, "init", "--quiet", "--bare", "--initial-branch=main", path);
    this.#git(root, "remote", "add", name, path);
    this.#git(root, "push", "--quiet", name, "main");
    this.change(({ repositories }) => (repositories[owner] = path));
  }

  /** Runs git in an owner's repository. */
  git(args: string[], owner = "acme"): string {
    return this.#git(this.state.repositories[owner]!, ...args);
  }

  /** As someone else would, with no change of files. */
  commitTo(branch: string): void {
    const commit = this.git(["commit-tree", "-m", "Theirs", "-p", branch, `${branch}^{tree}`]);
    this.git(["update-ref", `refs/heads/${branch}`, commit]);
  }

  change(edit: (state: State, pull: Pull) => unknown): void {
    const { state } = this;
    edit(state, state.pulls.at(-1)!);
    this.#write(state);
  }

  /** Runs a job of GitHub Actions on the newest pull request's last commit. With no conclusion, it has not ended. */
  runJob(name: string, conclusion: string | null, output?: string): void {
    const databaseId = ++this.#ids;
    const lines = [
      `\x1b[36;1mnpm run ${name}\x1b[0m`,
      output,
      "##[error]Process completed with exit code 1.",
      "Cleaning up",
    ];
    this.report({
      __typename: "CheckRun",
      databaseId,
      name,
      status: conclusion ? "COMPLETED" : "IN_PROGRESS",
      conclusion,
      detailsUrl: `https://github.example/acme/shop/actions/runs/1/job/${databaseId}`,
      title: null,
      summary: null,
      checkSuite: { workflowRun: { event: "pull_request", workflow: { name: "CI" } } },
    });
    const log = `\ufeff${lines.map((line) => `2026-01-02T03:04:05.6789012Z ${line}\n`).join("")}`;
    if (output !== undefined) this.change(({ logs }) => (logs[databaseId] = log));
  }

  report(...contexts: Context[]): void {
    const head = this.#head();
    this.change(({ checks }) => (checks[head] ??= []).push(...contexts));
  }

  said(login: string, body: string, more: Partial<Said> = {}): Said {
    const createdAt = new Date(Date.now() + (++this.#ids % 1000)).toISOString();
    return { id: `C_${this.#ids}`, body, createdAt, viewerDidAuthor: false, author: { login }, ...more };
  }

  commentOn(path: string, line: number, said: Said, isResolved = false): void {
    const thread = { isResolved, path, line, originalLine: line, comments: { nodes: [said] } };
    this.change((_, { threads }) => threads.push(thread));
  }

  /** Squashes the newest pull request into its base, and deletes its branch. */
  merge(head = this.#head()): void {
    const { base, branch, title } = this.pull;
    this.git([
      "update-ref",
      `refs/heads/${base}`,
      this.git(["commit-tree", "-m", title, "-p", base, `${head}^{tree}`]),
    ]);
    this.change((_, pull) => Object.assign(pull, { state: "MERGED", head }));
    this.git(["update-ref", "-d", `refs/heads/${branch}`]);
  }

  #head(): string {
    return this.git(["rev-parse", `refs/heads/${this.pull.branch}`], this.pull.owner);
  }

  #git(cwd: string, ...args: string[]): string {
    const options = ["-c", "user.name=Other", "-c", "user.email=other@example.com"];
    return execFileSync("git", [...options, ...args], { cwd, env: this.#env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  #write(state: State): void {
    const path = join(this.#home, "github.json");
    writeFileSync(`${path}.test`, JSON.stringify(state));
    renameSync(`${path}.test`, path);
  }
}
