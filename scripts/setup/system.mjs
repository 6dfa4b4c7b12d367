import { spawnSync } from "node:child_process";
import { announce, fail, isProgram, run, which } from "../run.mjs";

/** @typedef {"tmux" | "curl" | "chromium" | "sshd" | "direnv" | "git-lfs" | "git-crypt" | "webkit" | "xvfb"} Tool */
/**
 * @typedef {object} Manager
 * @property {string} program
 * @property {string[]} install
 * @property {string[]} [refresh] Must run first on a fresh system.
 * @property {Partial<Record<Tool, string[]>>} [before] Must run before that tool is installed.
 * @property {boolean} [asUser]
 * @property {Partial<Record<Tool, string>>} [names] Where a package is not named after its tool.
 */

/** @type {Manager[]} */
const MANAGERS = [
  {
    program: "apt-get",
    install: ["install", "-y", "--no-install-recommends"],
    refresh: ["update"],
    // Without this file the package starts a system sshd, now and at each boot. The tests run their own.
    before: { sshd: ["install", "-D", "-m", "644", "/dev/null", "/etc/ssh/sshd_not_to_be_run"] },
    names: { sshd: "openssh-server", webkit: "webkit2gtk-driver" },
  },
  { program: "dnf", install: ["install", "-y"], names: { sshd: "openssh-server" } },
  { program: "pacman", install: ["-S", "--needed", "--noconfirm"], names: { sshd: "openssh" } },
  { program: "apk", install: ["add"], names: { sshd: "openssh" } },
  { program: "zypper", install: ["--non-interactive", "install"], names: { sshd: "openssh" } },
  { program: "brew", install: ["install"], asUser: true, names: { chromium: "google-chrome", sshd: "openssh" } },
];
const BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MAC_BROWSERS = ["Chromium", "Google Chrome"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`);

/** @type {Record<Tool, {label: string, isPresent: () => boolean}>} */
const TOOLS = {
  tmux: { label: "tmux 3.2 or later", isPresent: hasTmux },
  curl: { label: "curl", isPresent: () => which("curl") !== undefined },
  chromium: { label: "Chromium", isPresent: () => findBrowser() !== undefined },
  direnv: { label: "direnv", isPresent: () => which("direnv") !== undefined },
  "git-lfs": { label: "Git LFS", isPresent: () => which("git-lfs") !== undefined },
  "git-crypt": { label: "git-crypt", isPresent: () => which("git-crypt") !== undefined },
  sshd: { label: "OpenSSH's server", isPresent: () => findSshd() !== undefined },
  webkit: { label: "WebKit's WebDriver", isPresent: () => which("WebKitWebDriver") !== undefined },
  xvfb: { label: "Xvfb", isPresent: () => which("Xvfb") !== undefined },
};

/**
 * Installs those that are missing. Without the rights for that, it prints the command and exits.
 * @param {Tool[]} tools
 */
export function ensureSystemTools(tools) {
  const problem = installMissing(tools);
  if (problem) fail(problem);
}

/** Only one test needs it, so a machine that cannot have it is told why and goes on. */
export function tryForWebKit() {
  const problem = which("apt-get") ? installMissing(["webkit", "xvfb"]) : "Only Debian's packages of it are known.";
  if (problem) announce(`WebKit was not installed. ${problem}`);
}

/**
 * @param {Tool[]} tools
 * @returns {string | undefined} What the user must do, if some are still missing.
 */
function installMissing(tools) {
  const missing = tools.filter((tool) => !TOOLS[tool].isPresent());
  if (missing.length === 0) return undefined;
  const needs = `CodeTap needs ${labels(missing)}.`;
  const manager = MANAGERS.find(({ program }) => which(program));
  if (!manager) {
    const where = process.platform === "darwin" ? "Homebrew (https://brew.sh)" : "your system's package manager";
    return `${needs} Install ${missing.join(" and ")} with ${where}, then try again.`;
  }

  const install = [manager.program, ...manager.install, ...missing.map((tool) => manager.names?.[tool] ?? tool)];
  const refresh = manager.refresh && [manager.program, ...manager.refresh];
  const before = missing.map((tool) => manager.before?.[tool]).filter((words) => words !== undefined);
  const sudo = manager.asUser || process.getuid?.() === 0 ? [] : ["sudo"];
  const line = [...(refresh ? [refresh] : []), ...before, install]
    .map((words) => [...sudo, ...words].join(" "))
    .join(" && ");
  const advice = `${needs} Run this, then try again:\n\n  ${line}\n`;
  if (sudo.length > 0 && spawnSync("sudo", ["-n", "true"]).status !== 0) return advice;

  announce(line);
  // One unreachable source fails the refresh, and the install may still work.
  if (refresh) runCommand([...sudo, ...refresh]);
  for (const words of [...before, install]) if (runCommand([...sudo, ...words]) !== 0) return advice;
  const left = missing.filter((tool) => !TOOLS[tool].isPresent());
  if (left.length === 0) return undefined;
  return `CodeTap needs ${labels(left)}, which ${manager.program} did not provide. Put it on PATH, then try again.`;
}

/**
 * @param {string[]} command
 * @returns {number}
 */
function runCommand([program = "", ...args]) {
  return run(program, args, { env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } });
}

/**
 * @param {Tool[]} tools
 * @returns {string}
 */
function labels(tools) {
  return tools.map((tool) => TOOLS[tool].label).join(" and ");
}

/** @returns {boolean} */
function hasTmux() {
  const { status, stdout } = spawnSync("tmux", ["-V"], { encoding: "utf8" });
  if (status !== 0) return false;
  const [, major, minor] = /(\d+)\.(\d+)/.exec(stdout) ?? [];
  // A build from the repository says "tmux master".
  return major === undefined || Number(major) * 100 + Number(minor) >= 302;
}

/** @returns {string | undefined} */
function findSshd() {
  // A user's PATH often lacks the system's sbin.
  return which("sshd") ?? ["/usr/sbin/sshd"].find(isProgram);
}

/** @returns {string | undefined} */
export function findBrowser() {
  const candidates = [process.env.CHROMIUM, ...BROWSERS.map(which), ...MAC_BROWSERS];
  return candidates.find((path) => path !== undefined && isProgram(path));
}
