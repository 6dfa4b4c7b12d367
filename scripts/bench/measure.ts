import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { listFolder } from "../../src/platform/files.ts";

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}

export function percentile(values: number[], percent: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1] ?? NaN;
}

/** Milliseconds since 1970, with their fraction. */
export function now(): number {
  return performance.timeOrigin + performance.now();
}

/** In milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianOf(count: number, measure: (round: number) => Promise<number>): Promise<number> {
  const values: number[] = [];
  for (let round = 0; round < count; round++) values.push(await measure(round));
  return median(values);
}

/** Round by round, so that a change of load meets all alike. The first round only warms up. */
export async function inTurns(rounds: number, measures: (() => Promise<number>)[]): Promise<number[][]> {
  const times = measures.map((): number[] => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [index, measure] of measures.entries()) times[index]?.push(await measure());
  }
  return times.map((list) => list.slice(1));
}

/** Takes a sample every 20 ms. The function that it returns stops that, and gives the largest. */
export function worstOf(sample: () => Promise<number> | number): () => Promise<number> {
  const state = { worst: 0, isStopped: false };
  const sampling = (async () => {
    for (; !state.isStopped; await sleep(20)) state.worst = Math.max(state.worst, await sample());
  })();
  return async () => {
    state.isStopped = true;
    await sampling;
    return state.worst;
  };
}

/** Resident MiB of a process and all below it, now (`VmRSS`) or each at its peak (`VmHWM`). Linux only. */
export function memoryOf(pid: number, field: "VmRSS" | "VmHWM"): number {
  try {
    return childrenOf(pid).reduce((sum, child) => sum + memoryOf(child, field), ownMemoryOf(pid, field));
  } catch {
    return 0;
  }
}

export function ownMemoryOf(pid: number, field: "VmRSS" | "VmHWM"): number {
  const status = fs.readFileSync(`/proc/${pid}/status`, "utf8");
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(status)?.[1] ?? 0) / 1024;
}

/** PSS in MiB, in which a page is divided among the processes that share it. Linux only. */
export function sharedOutMemoryOf(pid: number): number {
  return Number(/^Pss:\s+(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? NaN) / 1024;
}

export function descendantsOf(pid: number): number[] {
  return childrenOf(pid).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** Milliseconds that the threads of one process have run. Linux only. */
export function cpuOf(pid: number): number {
  const ran = (thread: string): string => fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8");
  return listFolder(`/proc/${pid}/task`).reduce((sum, thread) => sum + Number.parseInt(ran(thread)) / 1e6, 0);
}

function childrenOf(pid: number): number[] {
  const path = `/proc/${pid}/task/${pid}/children`;
  if (fs.existsSync(path)) return fs.readFileSync(path, "utf8").split(" ").filter(Boolean).map(Number);
  return listFolder("/proc")
    .filter((name) => /^\d+$/.test(name) && parentOf(name) === pid)
    .map(Number);
}

function parentOf(pid: string): number | undefined {
  try {
    return Number(/\) \S (\d+)/.exec(fs.readFileSync(`/proc/${pid}/stat`, "utf8"))?.[1]);
  } catch {
    return undefined;
  }
}

/** Or the writing of generated files would go on during the measurement. */
export function flushDisk(): void {
  execFileSync("sync");
}

export function time(ms: number): string {
  return ms >= 1000 ? `${(ms / 1000).toFixed(2)} s` : `${ms.toFixed(Math.abs(ms) < 10 ? 1 : 0)} ms`;
}

export function printTable([head = [], ...rows]: string[][]): void {
  for (const row of [head, head.map(() => "---"), ...rows]) console.log(`| ${row.join(" | ")} |`);
  console.log();
}
