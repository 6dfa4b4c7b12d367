import { existsSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type AnyAgentId, AGENTS, EXTRA_IDS } from "./agents.ts";
import { canRead, makeOpenFolder, mirror, mirrorPackage } from "./mirror.ts";
import type { User } from "./sandbox.ts";

export const REPOSITORY = fileURLToPath(new URL("../..", import.meta.url));

/** `npm run test:versions` names other releases here. */
export const AGENTS_FOLDER = process.env.TEST_AGENTS ?? join(REPOSITORY, "test", "agents");
const AGENT_MODULES = join(AGENTS_FOLDER, "node_modules");
export const EXTRA_FOLDER = process.env.TEST_EXTRA_AGENTS ?? join(REPOSITORY, "test", "agents", "extra");
const EXTRA_MODULES = join(EXTRA_FOLDER, "node_modules");
const SYSTEM_FOLDERS = ["/usr/bin", "/bin"];
// These may come from elsewhere, such as Homebrew.
const TOOLS = ["tmux", "git", "git-lfs", "git-crypt", "curl", "direnv"];

export type Programs = {
  /** The one folder on PATH. */
  path: string;
  /** The command that runs CodeTap. */
  codetap: string[];
};

/**
 * Fills a folder with links to Node, the system's tools and the pinned agents.
 * The system's own folders stay off PATH, since the developer's agents may be installed there.
 */
export function linkPrograms(root: string, agents: readonly AnyAgentId[], bin?: string, user?: User): Programs {
  const isHidden = (path: string): boolean => user !== undefined && !canRead(user, path);
  const reach = (path: string): string => {
    if (!isHidden(path)) return path;
    const copy = join(root, "mirror", basename(path));
    mirror(realpathSync(path), copy);
    return copy;
  };

  const links = systemTools();
  for (const name of ["codetap", ...AGENTS.map(({ id }) => id), ...EXTRA_IDS]) links.delete(name);
  for (const name of TOOLS) {
    const found = onPath(name);
    if (found && !isHidden(found)) links.set(name, found);
  }
  // In front of the machine's own, also where a service adds the login shell's PATH behind this one.
  const stayAwake = reach(join(REPOSITORY, "test", "support", "stay-awake.sh"));
  for (const name of ["caffeinate", "systemd-inhibit"]) links.set(name, stayAwake);
  const node = reach(process.execPath);
  links.set("node", node);
  if (agents.length > 0) {
    if (!existsSync(AGENT_MODULES)) throw new Error("The agent CLIs are not installed. `npm test` installs them.");
    const modules = reach(AGENT_MODULES);
    for (const id of agents) links.set(id, join(EXTRA_IDS.includes(id) ? EXTRA_MODULES : modules, ".bin", id));
  }

  const path = join(root, "bin");
  makeOpenFolder(path);
  for (const [name, target] of links) symlinkSync(target, join(path, name));

  const entry = bin ?? join(REPOSITORY, "dist", "codetap.js");
  return { path, codetap: [node, existsSync(entry) && isHidden(entry) ? mirrorCodeTap(entry, root) : entry] };
}

function mirrorCodeTap(entry: string, root: string): string {
  const file = realpathSync(entry);
  const dist = basename(dirname(file));
  const copy = join(root, "mirror", "codetap");
  mirrorPackage(dirname(dirname(file)), dist, copy);
  return join(copy, dist, basename(file));
}

function systemTools(): Map<string, string> {
  return new Map(SYSTEM_FOLDERS.flatMap((folder) => readdirSync(folder).map((name) => [name, join(folder, name)])));
}

function onPath(name: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
