// Usage: npm run test:versions [-- ROUND...]
import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { ADAPTERS } from "../../src/agents/registry.ts";
import { ROOT } from "../root.mjs";
import { announce, fail, run } from "../run.mjs";
import { type Age, installAgents, installNewestTools, releasesOf } from "./install.ts";

interface Round {
  /** What it runs on, for the summary. */
  about: string;
  env: Record<string, string>;
  /** The agents whose tests run, by display name. */
  agents: string[];
}

const releases = new Map(ADAPTERS.map((adapter) => [adapter, releasesOf(adapter)]));
let tools: string | undefined;

const ROUNDS: Record<string, () => Round> = {
  oldest: () => onAgents("oldest"),
  between: () => onAgents("between"),
  newest: () => onAgents("newest"),
  tools: () => onNewestTools("with no desk", {}),
  desk: () => onNewestTools("with a desk attached", { TEST_DESK: "1" }),
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(ROUNDS);
const rounds = wanted.map((name) => ROUNDS[name] ?? fail(`The rounds are: ${Object.keys(ROUNDS).join(", ")}.`));
const results = rounds.map((prepare) => {
  const { about, env, agents } = prepare();
  announce(`The conformance suite on ${about}`);
  const args = ["run", "test/e2e/conformance", "-t", agents.join("|")];
  const status = run(join(ROOT, "node_modules", ".bin", "vitest"), args, { env: { ...process.env, ...env } });
  return { about, passed: status === 0 };
});
for (const { about, passed } of results) console.log(`${passed ? "passed" : "FAILED"}  ${about}`);
process.exitCode = results.every(({ passed }) => passed) ? 0 : 1;

function onAgents(age: Age): Round {
  const versions = new Map(
    [...releases].flatMap(([adapter, { [age]: one }]) => (one ? [[adapter, one] as const] : [])),
  );
  const name = (adapter: (typeof ADAPTERS)[number]): string =>
    `${adapter.displayName} ${versions.get(adapter) ?? "(not run: the registry has no release in between)"}`;
  const folder = installAgents(age, versions);
  return {
    about: ADAPTERS.map(name).join(", "),
    env: { TEST_AGENTS: folder, TEST_EXTRA_AGENTS: folder },
    agents: [...versions.keys()].map(({ displayName }) => displayName),
  };
}

function onNewestTools(how: string, env: Round["env"]): Round {
  const folder = (tools ??= installNewestTools());
  const version = (program: string, flag: string): string =>
    execFileSync(join(folder, program), [flag], { encoding: "utf8" }).trim();
  return {
    about: `${version("tmux", "-V")} and ${version("git", "--version")}, ${how}`,
    env: { ...env, PATH: folder + delimiter + process.env.PATH },
    agents: ADAPTERS.map(({ displayName }) => displayName),
  };
}
