// Sets up, checks, builds and tests. Arguments but --full and --quick go to vitest and skip the checks.
import { runTool } from "./run.mjs";
import { ensurePackages } from "./setup/packages.mjs";
import { ensureBuilt, setUp } from "./setup/setup.mjs";
import { ensureSystemTools, findBrowser, tryForWebKit } from "./setup/system.mjs";

/** @type {import("./setup/system.mjs").Tool[]} */
const GIT_FILTERS = ["git-lfs", "git-crypt"];
const args = process.argv.slice(2).filter((arg) => arg !== "--full" && arg !== "--quick");
if (process.argv.includes("--quick")) {
  // These need no agent, no browser and no build.
  ensurePackages();
  ensureSystemTools(GIT_FILTERS);
  process.exit(runTool("vitest", ["run", ...["unit", "mocked", "core"].map((name) => `--project=${name}`), ...args]));
}
if (process.argv.includes("--full")) process.env.TEST_MATRIX = "full";
setUp({ agents: true, extraAgents: true, browser: true, sshd: true, direnv: true });
ensureSystemTools(GIT_FILTERS);
if (process.env.TEST_MATRIX === "full") tryForWebKit();
if (args.length === 0) await import("./check.mjs");
ensureBuilt();
process.env.CHROMIUM = findBrowser();
process.exitCode = runTool("vitest", ["run", ...args]);
