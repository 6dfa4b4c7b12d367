import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findNodeInShell } from "../../platform/node.ts";
import { shellQuote } from "../../platform/programs.ts";
import { stringField } from "../conversation/lenient.ts";
import type { Moment } from "../workspace.ts";

/** Names a script that runs the CodeTap of this launch, which need not be on PATH. */
export const CLI_VARIABLE = "CODETAP_CLI";

/**
 * The command of a project's hook. It gets committed, so it names no path of this machine. It calls no script of the
 * project, so whoever trusts its text knows all that runs. Only an edit that mentions a spec starts Node. It always
 * exits with 0, since some agents stop an edit whose hook fails. `sh -c` is for agents that use the user's shell, and
 * `printenv` is for those that would paste a variable's value into the text.
 */
export function guardCommand(moment: Moment, adapterId: string): string {
  const run = `"$(printenv ${CLI_VARIABLE} || echo codetap)" ${guardWords(moment, adapterId)}`;
  return `sh -c 'hook_input=$(cat); case $hook_input in *spec.md*|*specs/[0-9]*) printf %s "$hook_input" | ${run} 2>/dev/null;; esac; exit 0'`;
}

/** The words by which a hook is recognised as ours, even after the user has changed it. */
export function guardWords(moment: Moment, adapterId: string): string {
  return `hooks guard ${moment} ${adapterId}`;
}

export function cliScriptPath(folder: string): string {
  return join(folder, "codetap");
}

export function writeCliScript(folder: string): void {
  const cli = shellQuote(fileURLToPath(new URL("codetap.js", import.meta.url)));
  const lines = ["#!/bin/sh", "unset NODE_OPTIONS", findNodeInShell(), `exec "$node" ${cli} "$@"`];
  fs.writeFileSync(cliScriptPath(folder), `${lines.join("\n")}\n`, { mode: 0o700 });
}

export function filePathIn(input: unknown): string[] {
  const path = stringField(input, "file_path");
  return path ? [path] : [];
}

export const TOOL_USE_EVENTS = { pre: "PreToolUse", post: "PostToolUse" };

/** A hook's reply, for the agents that have `TOOL_USE_EVENTS`. */
export function toolUseReply(moment: Moment, text: string): object {
  const fields =
    moment === "pre" ? { permissionDecision: "deny", permissionDecisionReason: text } : { additionalContext: text };
  return { hookSpecificOutput: { hookEventName: TOOL_USE_EVENTS[moment], ...fields } };
}
