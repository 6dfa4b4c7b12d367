// What a project's tasks probably need, for one that has no `.codetap.json` yet.
import fs from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { parseJson, readText } from "../../platform/files.ts";
import type { ProjectSetUp } from "../../protocol/task.ts";
import type { Repository } from "../changes/repository.ts";
import { ignoredFiles } from "../worktrees/copy.ts";

interface Toolchain {
  lockfile: string;
  install: string;
  /** Runs the `test` script of package.json, if there is one. */
  testScript?: string;
  test?: string;
}

/** Of the package managers of JavaScript, the first that is found counts. */
const TOOLCHAINS: Toolchain[] = [
  { lockfile: "pnpm-lock.yaml", install: "pnpm install --frozen-lockfile", testScript: "pnpm test" },
  { lockfile: "yarn.lock", install: "yarn install --frozen-lockfile", testScript: "yarn test" },
  { lockfile: "bun.lock", install: "bun install --frozen-lockfile", testScript: "bun run test" },
  { lockfile: "bun.lockb", install: "bun install --frozen-lockfile", testScript: "bun run test" },
  { lockfile: "package-lock.json", install: "npm ci", testScript: "npm test" },
  { lockfile: "uv.lock", install: "uv sync --frozen" },
  { lockfile: "poetry.lock", install: "poetry install" },
  { lockfile: "Gemfile.lock", install: "bundle install" },
  { lockfile: "composer.lock", install: "composer install" },
  { lockfile: "Cargo.lock", install: "cargo fetch", test: "cargo test" },
  { lockfile: "go.sum", install: "go mod download", test: "go test ./..." },
];
const PackageFile = z.object({
  scripts: z.object({ test: z.string().refine((text) => !text.includes("no test specified")) }),
});
const MOST_COPIED = 20;

export function isLockfile(path: string): boolean {
  return TOOLCHAINS.some(({ lockfile }) => lockfile === basename(path));
}

/** Undefined if it sees nothing to offer. */
export async function suggestSetUp(origin: Repository): Promise<ProjectSetUp | undefined> {
  const found = TOOLCHAINS.filter(({ lockfile }) => fs.existsSync(join(origin.root, lockfile)));
  const forScripts = found.find(({ testScript }) => testScript);
  const used = found.filter((one) => one === forScripts || !one.testScript);
  const hasScript = PackageFile.safeParse(parseJson(readText(join(origin.root, "package.json")))).success;
  const checks = [
    ...(hasScript ? [forScripts?.testScript ?? "npm test"] : []),
    ...used.flatMap(({ test }) => test ?? []),
  ];
  const files = await ignoredFiles(origin, [".env", ".env.*"]);
  const copy = [...new Set(files.map((path) => basename(path)))].filter((name) => name.startsWith(".env"));
  const setUp = {
    ...(copy.length > 0 && { copy: copy.slice(0, MOST_COPIED) }),
    ...(used.length > 0 && { setup: used.map(({ install }) => install).join(" && ") }),
    ...(checks.length > 0 && { checks }),
  };
  return Object.keys(setUp).length > 0 ? setUp : undefined;
}
