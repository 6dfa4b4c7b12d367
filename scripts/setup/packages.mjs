import { existsSync } from "node:fs";
import { join } from "node:path";
import { readJson, ROOT } from "../root.mjs";
import { announce, fail, run } from "../run.mjs";

/** @typedef {{version?: string, optional?: boolean}} Package */

/** Installs the packages that build and test CodeTap, if any is missing or of another version. */
export function ensurePackages() {
  if (isInstalled(ROOT)) return;
  announce("Installing packages");
  // None of them needs its script, and our own `prepare` would build a second time.
  install(ROOT, "--ignore-scripts");
}

export function ensureAgents() {
  const folder = join(ROOT, "test", "agents");
  if (isInstalled(folder)) return;
  announce("Installing the pinned agent CLIs into test/agents (about 800 MB, once)");
  // Claude Code's script puts its binary in place.
  install(folder, "--no-ignore-scripts");
}

export function ensureExtraAgents() {
  const folder = join(ROOT, "test", "agents", "extra");
  if (isInstalled(folder)) return;
  announce("Installing OpenCode, Copilot CLI and Qwen Code into test/agents/extra (about 750 MB, once)");
  // OpenCode's command is a stub until its script has run.
  install(folder, "--no-ignore-scripts");
}

/**
 * @param {string} folder
 * @returns {boolean} Whether its node_modules has what its lockfile names.
 */
export function isInstalled(folder) {
  // npm writes this last, so an install that was cut short has none.
  if (!existsSync(join(folder, "node_modules", ".package-lock.json"))) return false;
  const lock = /** @type {{packages: Record<string, Package>}} */ (readJson(join(folder, "package-lock.json")));
  return Object.entries(lock.packages).every(([path, wanted]) => {
    if (path === "") return true;
    const found = /** @type {Package | undefined} */ (readJson(join(folder, path, "package.json")));
    return found ? found.version === wanted.version : wanted.optional;
  });
}

/**
 * @param {string} folder
 * @param {string} scripts
 */
function install(folder, scripts) {
  // `npm ci` would empty node_modules under a running daemon.
  const isUpdate = existsSync(join(folder, "node_modules", ".package-lock.json"));
  const command = isUpdate ? ["install", "--no-save"] : ["ci"];
  // The npm that started us passes on its own flags, such as --global and --dry-run.
  const flags = ["--prefix", folder, "--global=false", "--dry-run=false", "--include=dev"];
  // Two bundled packages warn that they want Node 22, and work on 20.
  const quiet = ["--loglevel=error", "--no-audit", "--no-fund"];
  if (run("npm", [...command, scripts, ...flags, ...quiet], { cwd: folder, stdio: ["ignore", 2, 2] }) !== 0) {
    fail(`Could not install the packages of ${folder}. Fix what npm reports above, then try again.`);
  }
}
