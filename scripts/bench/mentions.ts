// What an `@` query costs among 100,000 files, in the daemon's own code and the gits that it starts.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { searchNames } from "../../src/features/changes/name-index.ts";
import { median, printTable, time } from "./measure.ts";

const FILES = 100_000;
const FOLDERS = 5000;
const QUERIES = ["c", "co", "comp", "component-4", "component-4711", "part-12/comp", "pkg7cmp99", "nothing-like-it"];
const ROUNDS = 5;
/** A folder that has only just changed is read again at every query. */
const SETTLE_MS = 2100;

export async function benchMentions(): Promise<void> {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "codetap-bench-")));
  try {
    const root = join(home, "project");
    const env = { PATH: process.env.PATH ?? "", HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
    const folderOf = (index: number): string => join(root, `pkg-${index % 50}/part-${index % FOLDERS}`);
    for (let index = 0; index < FILES; index++) {
      if (index < FOLDERS) fs.mkdirSync(folderOf(index), { recursive: true });
      fs.writeFileSync(join(folderOf(index), `component-${index}.ts`), "");
    }
    for (const args of [
      ["init", "-q"],
      ["add", "."],
    ])
      execFileSync("git", args, { cwd: root, env });
    await sleep(SETTLE_MS);
    const search = (query: string): Promise<string[]> => searchNames(root, env, join(home, ".codetap"), query);

    const first = await cpuFor([() => search("c")]);
    const [later, fresh]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) later.push(await cpuFor(QUERIES.map((query) => () => search(query))));
    for (let round = 0; round < ROUNDS; round++) {
      const findNew = async (index: number): Promise<void> => {
        const name = `fresh-${round}-${index}.ts`;
        fs.writeFileSync(join(folderOf(index), name), "");
        if (!(await search(name))[0]?.endsWith(name)) throw new Error(`The new file ${name} was not found.`);
      };
      fresh.push(await cpuFor(QUERIES.map((_, index) => () => findNew(index))));
    }
    printTable([
      ["An `@` query among 100,000 files in 5,000 folders", "CPU"],
      ["The first", time(first)],
      ["Later ones (target: 30 ms)", time(median(later))],
      ["One that finds a file made just before", time(median(fresh))],
    ]);
  } finally {
    fs.rmSync(home, { recursive: true, force: true });
  }
}

/** The mean of the steps. Children's time is counted in ticks of 10 ms, which is too coarse for one. */
async function cpuFor(steps: (() => Promise<unknown>)[]): Promise<number> {
  const before = cpuSoFar();
  for (const step of steps) await step();
  return (cpuSoFar() - before) / steps.length;
}

function cpuSoFar(): number {
  const { user, system } = process.cpuUsage();
  const fields = fs.readFileSync("/proc/self/stat", "utf8").split(") ")[1]?.split(" ") ?? [];
  return (user + system) / 1000 + (Number(fields[13]) + Number(fields[14])) * 10;
}
