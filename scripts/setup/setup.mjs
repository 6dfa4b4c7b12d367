// Runs on a fresh clone, so nothing here may import a package.
import { isBuilt } from "../build/stamp.mjs";
import { announce, fail, run } from "../run.mjs";
import { ensureAgents, ensureExtraAgents, ensurePackages } from "./packages.mjs";
import { ensureSystemTools } from "./system.mjs";

/**
 * Installs whatever is missing or stale.
 * @param {{agents?: boolean, extraAgents?: boolean, browser?: boolean, sshd?: boolean, direnv?: boolean}} [needs] Beyond what CodeTap itself needs.
 */
export function setUp({ agents = false, extraAgents = false, browser = false, sshd = false, direnv = false } = {}) {
  checkPlatform();
  ensureSystemTools(browser ? ["tmux", "curl", "chromium"] : ["tmux", "curl"]);
  if (sshd) ensureSystemTools(["sshd"]);
  if (direnv) ensureSystemTools(["direnv"]);
  ensurePackages();
  if (agents) ensureAgents();
  if (extraAgents) ensureExtraAgents();
}

export function ensureBuilt() {
  if (isBuilt()) return;
  announce("Building");
  if (run(process.execPath, ["scripts/build.mjs"]) !== 0) fail("The build failed.");
}

function checkPlatform() {
  if (process.platform === "win32") fail("CodeTap needs tmux, which Windows lacks. Run it in WSL.");
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) return;
  fail(`CodeTap needs Node 20.19, or 22.12 or later; this is ${process.version}. Get it from https://nodejs.org.`);
}
