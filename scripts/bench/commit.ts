// Committing 5,000 changed files with the daemon's own code, in turns with `git commit -a`.
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Repository } from "../../src/features/changes/repository.ts";
import { changedFiles } from "../../src/features/changes/status.ts";
import { withVersions } from "../../src/features/changes/versions.ts";
import { WorkFolder } from "../../src/features/changes/work-folder.ts";
import type { CommitBody } from "../../src/protocol/changes.ts";
import { median, printTable, time, timed } from "./measure.ts";

const FILES = 5000;
const ROUNDS = 5;
const CONFIG = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";

export async function benchCommit(): Promise<void> {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "codetap-bench-")));
  try {
    const root = join(home, "project");
    const env = { PATH: process.env.PATH ?? "", HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
    const git = (...args: string[]): string => execFileSync("git", args, { cwd: root, env, encoding: "utf8" });
    const paths = Array.from({ length: FILES }, (_, index) => `src/part-${index % 100}/file-${index}.ts`);
    const edit = (lines: number): void => {
      for (const path of paths)
        fs.appendFileSync(
          join(root, path),
          randomBytes(20 * lines)
            .toString("hex")
            .replace(/.{40}/g, "$&\n"),
        );
    };
    fs.writeFileSync(join(home, ".gitconfig"), CONFIG);
    for (const path of paths) fs.mkdirSync(dirname(join(root, path)), { recursive: true });
    edit(50);
    git("init", "-q");
    git("add", ".");
    git("commit", "-qm", "First");

    const ours = (body: CommitBody): Promise<number> =>
      timed(async () => (await WorkFolder.open(root, env, join(home, ".codetap"))).commit(body));
    const seen = async (): Promise<CommitBody["seen"]> => {
      const repository = await Repository.find(root, env);
      const listed = repository && (await changedFiles(repository, undefined, { countsLines: false }));
      const files = listed ? await withVersions(repository, listed) : [];
      return files.map(({ path, version = "" }) => ({ path, version }));
    };
    const ways: [string, () => Promise<number>][] = [
      ["`git commit -a`", () => timed(async () => git("commit", "-qam", "Edit"))],
      ["CodeTap, every change", () => ours({ message: "Edit" })],
      ["CodeTap, each file named and checked", async () => ours({ message: "Edit", paths, seen: await seen() })],
    ];
    const taken = ways.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, [name, run]] of ways.entries()) {
        edit(1);
        taken[index]?.push(await run());
        if (git("status", "--porcelain") !== "") throw new Error(`${name} left changes behind.`);
      }
    }
    const medians = taken.map(median);
    const [floor = NaN] = medians;
    printTable([
      ["Committing 5,000 files", "Time", "Ratio (target: 2)"],
      ...medians.map((ms, index) => [ways[index]?.[0] ?? "", time(ms), (ms / floor).toFixed(2)]),
    ]);
  } finally {
    fs.rmSync(home, { recursive: true, force: true });
  }
}
