import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Adapter } from "../../src/agents/adapter.ts";
import { isOlder } from "../../src/core/agents/releases.ts";
import { CACHE, readJson, ROOT } from "../root.mjs";
import { announce, fail, run, which } from "../run.mjs";

const FOLDER = join(CACHE, "versions");

export type Age = "oldest" | "between" | "newest";

/** There is none in between if the registry has no release there. */
export function releasesOf(adapter: Adapter): Record<Age, string | undefined> {
  const ask = (field: string): unknown =>
    JSON.parse(execFileSync("npm", ["view", packageOf(adapter), field, "--json"], { encoding: "utf8" }));
  const [oldest, newest] = [adapter.releases?.oldest ?? "", String(ask("dist-tags.latest"))];
  const between = (ask("versions") as string[])
    .filter((version) => /^[\d.]+$/.test(version) && isOlder(oldest, version) && isOlder(version, newest))
    .toSorted((a, b) => (isOlder(a, b) ? -1 : 1));
  return { oldest, between: between[Math.floor(between.length / 2)], newest };
}

/** Gives the folder, which is laid out like test/agents. */
export function installAgents(name: string, versions: Map<Adapter, string>): string {
  const folder = join(FOLDER, name);
  const dependencies = Object.fromEntries([...versions].map(([adapter, version]) => [packageOf(adapter), version]));
  const allowedIn = (pins: string): object =>
    (readJson(join(ROOT, "test", pins, "package.json")) as { allowScripts: object }).allowScripts;
  const allowScripts = { ...allowedIn("agents"), ...allowedIn("agents/extra") };
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies, allowScripts }));
  announce(`Installing the ${name} releases into ${folder}`);
  const flags = ["--prefix", folder, "--no-ignore-scripts", "--loglevel=error", "--no-audit", "--no-fund"];
  if (run("npm", ["install", ...flags], { cwd: folder }) !== 0) fail(`Could not install the ${name} releases.`);
  return folder;
}

/** Gives the folder of the programs. A system's own packages lag too far behind. */
export function installNewestTools(): string {
  const folder = join(FOLDER, "tools");
  const micromamba = which("micromamba");
  if (!micromamba) fail("The newest tmux and git come from conda-forge. Install micromamba, then try again.");
  announce(`Installing the newest tmux and git into ${folder}`);
  if (run(micromamba, ["create", "-y", "-q", "-p", folder, "-c", "conda-forge", "tmux", "git"]) !== 0)
    fail("Could not install tmux and git.");
  return join(folder, "bin");
}

function packageOf({ releases }: Adapter): string {
  return releases?.installCommand.split(" ").at(-1) ?? "";
}
