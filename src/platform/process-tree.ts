import { poll } from "./async.ts";
import { isAlive, listProcesses, processesWith, startTickOf } from "./processes.ts";
import { signalProcess } from "./programs.ts";

/** An interrupted agent saves what it has, which keeps its conversation whole. */
const GRACE_MS = 2000;
const HANG_UP_GRACE_MS = 3000;

/** Names one process. The system reuses ids, so the start time is kept too. */
export interface ProcessId {
  pid: number;
  startTick?: string;
}

export function identify(pid: number): ProcessId {
  return { pid, startTick: startTickOf(pid) };
}

export function isRunning({ pid, startTick }: ProcessId): boolean {
  return pid > 0 && isAlive(pid) && startTickOf(pid) === startTick;
}

/** Asks the process groups with these leaders to end, and kills what has not gone after a grace. */
export async function endGroups(leaders: number[]): Promise<void> {
  const signalAll = (signal: NodeJS.Signals | 0): boolean =>
    leaders.filter((pid) => signalProcess(-pid, signal)).length > 0;
  signalAll("SIGTERM");
  if (await poll(() => !signalAll(0), HANG_UP_GRACE_MS)) return;
  signalAll("SIGKILL");
  await poll(() => !signalAll(0), HANG_UP_GRACE_MS);
}

/** The leader's group and all groups below it. Test runners start browsers and servers in groups of their own. */
export async function groupsBelow(leader: number): Promise<number[]> {
  const all = await listProcesses().catch(() => []);
  const tree = new Set(all.filter(({ group }) => group === leader));
  for (const { pid } of tree) for (const other of all) if (other.parent === pid) tree.add(other);
  return [...new Set([leader, ...[...tree].map(({ group }) => group)])];
}

/** Ends an agent and all that it started. `mark` is the `CODETAP_LAUNCH` that only those have. */
export async function endTree(root: ProcessId, mark: string): Promise<void> {
  if (!isRunning(root)) return;
  // List the tree before the signal: once a parent has gone, its children can no longer be found through it.
  const before = await treeOf([root.pid], mark);
  signalProcess(-root.pid, "SIGINT");
  await poll(() => !isRunning(root), GRACE_MS, 10);
  await endLeftovers(mark, before);
}

export async function endLeftovers(mark: string, known: number[] = []): Promise<void> {
  await poll(async () => {
    const left = await treeOf(known, mark);
    for (const member of left) signalProcess(member, "SIGKILL");
    return left.length === 0;
  }, GRACE_MS);
}

/** Agents put each command in a group of its own, and a command may leave a process behind that has no parent. */
async function treeOf(roots: number[], mark: string): Promise<number[]> {
  const all = await listProcesses();
  const tree = new Set([...roots, ...(await processesWith("CODETAP_LAUNCH", mark))]);
  for (const member of tree) {
    for (const { pid, parent, group } of all) if (parent === member || group === member) tree.add(pid);
  }
  return all.flatMap(({ pid }) => (tree.has(pid) ? [pid] : []));
}
