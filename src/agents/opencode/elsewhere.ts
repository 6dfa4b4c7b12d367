// OpenCode locks no conversation, and opening one leaves no trace. So this asks which other processes hold its database,
// and whether each could be showing the conversation.
import fs from "node:fs";
import { createInterface } from "node:readline";
import { topOf } from "../../platform/git.ts";
import type { Env } from "../../platform/home.ts";
import { listProcesses, type ProcessInfo, startTimeOf, workingFolderOf, writerOf } from "../../platform/processes.ts";
import { databasePath, logPath } from "./paths.ts";

/** These commands show no conversation. */
const CHORE = /^\S+ (import|export|session|db|stats|models|mcp|auth|providers|upgrade)( |$)/;
const LOG_LINE = /^timestamp=(\S+) level=\S+ run=(\S+)/;
const LOG_BYTES = 32 * 1024 * 1024;
/** When a process writes its first line to the log, counted from its start as the system gives that. */
const FIRST_LINE_MS = { least: -100, most: 30_000 };

/**
 * What one process has written to the log that all OpenCodes share. The lines do not name its process id, so its start
 * time identifies it.
 */
interface Run {
  since: number;
  hasWorkedOnIt: boolean;
}

export async function openElsewhere(
  id: string,
  { cwd, env }: { cwd: string; env: Env },
  ourPids: number[],
): Promise<string | undefined> {
  const others = await othersOn(databasePath(env), ourPids);
  let runs: Run[] | undefined;
  for (const { pid, command } of others) {
    const folder = await workingFolderOf(pid);
    if (folder && topOf(folder) === topOf(cwd))
      return `It may be open in another OpenCode in that checkout (process ${pid}).`;
    // A server, such as that of `opencode web`, works in any folder.
    if (command.includes(id) || (await runOf(pid, (runs ??= await runsIn(logPath(env), id))))?.hasWorkedOnIt)
      return `It may be open in another OpenCode (process ${pid}).`;
  }
  return undefined;
}

async function othersOn(database: string, ourPids: number[]): Promise<ProcessInfo[]> {
  if (!fs.existsSync(database)) return [];
  const isOurs = ({ pid, parent, group }: ProcessInfo): boolean =>
    [pid, parent].includes(process.pid) || [pid, group].some((one) => ourPids.includes(one));
  const named = (await listProcesses()).filter(
    (one) => /opencode/i.test(one.command) && !CHORE.test(one.command) && !isOurs(one),
  );
  const holders = await Promise.all(named.map(({ pid }) => writerOf([database], pid)));
  return named.filter(({ pid }) => holders.includes(pid));
}

async function runOf(pid: number, runs: Run[]): Promise<Run | undefined> {
  const start = await startTimeOf(pid);
  if (start === undefined) return undefined;
  return runs.find(({ since }) => since - start > FIRST_LINE_MS.least && since - start < FIRST_LINE_MS.most);
}

/** Oldest first. */
async function runsIn(path: string, id: string): Promise<Run[]> {
  const size = fs.statSync(path, { throwIfNoEntry: false })?.size;
  if (!size) return [];
  const runs = new Map<string, Run>();
  for await (const line of createInterface(fs.createReadStream(path, { start: Math.max(0, size - LOG_BYTES) }))) {
    const [, time = "", name] = LOG_LINE.exec(line) ?? [];
    if (!name) continue;
    const run = runs.get(name) ?? { since: Date.parse(time), hasWorkedOnIt: false };
    run.hasWorkedOnIt ||= line.includes(`id=${id}`);
    runs.set(name, run);
  }
  return [...runs.values()];
}
