// An upgrade can delete the Node that runs us, as `brew upgrade node` does. Whatever starts Node later asks here.
import { findExecutable, shellQuote } from "./programs.ts";

/** Homebrew's link to the version of that formula that is installed now. */
const CELLAR = /\/Cellar\/(node(?:@\d+)?)\/[^/]+\/bin\/node$/;

export function findNode(own = process.execPath, path = process.env.PATH): string {
  return candidates(own, path).find((node) => findExecutable(node, undefined)) ?? own;
}

/** A line for a script that may run after an upgrade. It sets `$node`, at worst to the one on that script's PATH. */
export function findNodeInShell(own = process.execPath, path = process.env.PATH): string {
  return `for node in ${candidates(own, path).map(shellQuote).join(" ")} node; do [ -x "$node" ] && break; done`;
}

/** The link is first, since an old version that Homebrew has left may have lost its libraries. */
function candidates(own: string, path: string | undefined): string[] {
  return [...new Set([own.replace(CELLAR, "/opt/$1/bin/node"), own, findExecutable("node", path) ?? own])];
}
