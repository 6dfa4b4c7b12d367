// The unit runs a script in `CODETAP_HOME/service`, so an upgrade changes only that script.
import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { makePrivateFolder, readText, writeAtomic } from "../files.ts";
import { definedEnv, digestOf, findHome } from "../home.ts";
import type { Env, Home } from "../home.ts";
import { findNodeInShell } from "../node.ts";
import { shellQuote } from "../programs.ts";
import { launchdService } from "./launchd.ts";
import type { Service } from "./manager.ts";
import { systemdService } from "./systemd.ts";

/** Every chunk of the build lies beside it. */
const CLI = fileURLToPath(new URL("codetap.js", import.meta.url));

/** What each manager would run for this home. Every home has a service of its own. */
export function servicesOf(home: Home, env: Env = definedEnv(process.env)): Service[] {
  const name = home.root === findHome({}).root ? "codetap" : `codetap-${digestOf(home.root).slice(0, 8)}`;
  return [launchdService(name, env), systemdService(name, env)];
}

export function installedService(home: Home): Service | undefined {
  return servicesOf(home).find(({ file }) => fs.existsSync(file));
}

export function serviceFiles({ root }: Home): Record<"folder" | "script" | "env" | "failure", string> {
  const folder = join(root, "service");
  return { folder, script: join(folder, "start"), env: join(folder, "env"), failure: join(folder, "failure") };
}

/**
 * Makes the service run this copy of CodeTap. Should an upgrade take that or its Node away, it runs the one on PATH.
 * The manager must see the daemon as the script's own process, so what would keep that from starting is tried first.
 */
export function writeStartScript(home: Home, program = { node: process.execPath, cli: CLI }): void {
  const { folder, script, env, failure } = serviceFiles(home);
  const [cli, failed] = [program.cli, failure].map(shellQuote);
  const lines = [
    "#!/bin/sh",
    "# What CodeTap's service runs.",
    `[ ! -f ${shellQuote(env)} ] || . ${shellQuote(env)}`,
    `export CODETAP_HOME=${shellQuote(home.root)}`,
    "cd /",
    // The service has its own PATH.
    findNodeInShell(program.node, ""),
    `set -- "$node" ${cli}`,
    `[ -f ${cli} ] || set -- codetap`,
    `said=$("$@" --version 2>&1) && exec "$@" serve --service`,
    `printf '%s\\n' "$said" >&2`,
    `printf '%s\\n' "$said" > ${failed}.new && command -p mv ${failed}.new ${failed}`,
    "exit 1",
  ];
  const text = `${lines.join("\n")}\n`;
  makePrivateFolder(folder);
  if (readText(script) !== text) writeAtomic(script, text);
}

/** The variables get a private file, since other users can read the unit and the manager shows it. */
export function writeServiceEnv(home: Home, env: Env): void {
  const { folder, env: path } = serviceFiles(home);
  const lines = Object.entries(env).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
  makePrivateFolder(folder);
  writeAtomic(path, lines.join(""));
}

export function readServiceEnv(home: Home): Env {
  const lines = (readText(serviceFiles(home).env) ?? "").matchAll(/^export (\w+)=((?:'[^']*'|\\.|[^'\\\n])*)$/gm);
  return Object.fromEntries(
    [...lines].map(([, name = "", word = ""]) => [name, word.replace(/'([^']*)'|\\(.)/g, "$1$2")]),
  );
}
