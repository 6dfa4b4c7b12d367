import fs from "node:fs";
import { uptime } from "node:os";
import { listFolder } from "./files.ts";
import type { Env } from "./home.ts";
import { runProgram, signalProcess } from "./programs.ts";

/** The unit of the times in /proc. */
const TICK_MS = 10;

export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  command: string;
}

/** Reads /proc on Linux, since a minimal system may have no `ps`. */
export async function listProcesses(): Promise<ProcessInfo[]> {
  if (process.platform === "linux")
    return listFolder("/proc").flatMap((name) => (/^\d+$/.test(name) && fromProc(Number(name))) || []);
  const { stdout } = await runProgram({ argv: ["/bin/ps", "-Awwo", "pid=,ppid=,pgid=,args="], cwd: "/", env: {} });
  return [...stdout.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+(.*)$/gm)].map(([, pid, parent, group, command = ""]) => {
    return { pid: Number(pid), parent: Number(parent), group: Number(group), command };
  });
}

export async function workingFolderOf(pid: number): Promise<string | undefined> {
  if (process.platform === "linux") return fs.promises.readlink(`/proc/${pid}/cwd`).catch(() => undefined);
  const argv = ["/usr/sbin/lsof", "-a", "-d", "cwd", "-Fn", "-p", String(pid)];
  const result = await runProgram({ argv, cwd: "/", env: {} }).catch(() => undefined);
  return /^n(.+)$/m.exec(result?.stdout ?? "")?.[1];
}

/** The environment that a process was started with, where there is a /proc. */
export function environmentOf(pid: number): Env | undefined {
  const pairs = [...(readProc(pid, "environ") ?? "").matchAll(/([^\0=]+)=([^\0]*)/g)];
  return pairs.length > 0 ? Object.fromEntries(pairs.map(([, name = "", value = ""]) => [name, value])) : undefined;
}

/** One variable of a process of this user's, as it was started. On macOS its value must have no space. */
export async function variableOf(pid: number, name: string): Promise<string | undefined> {
  if (process.platform === "linux") return environmentOf(pid)?.[name];
  const argv = ["/bin/ps", "-Ewwo", "command=", "-p", String(pid)];
  const words = (await runProgram({ argv, cwd: "/", env: {} })).stdout.split(/\s/);
  return words.findLast((word) => word.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** The processes of this user's that were started with this value of a variable. */
export async function processesWith(name: string, value: string): Promise<number[]> {
  if (process.platform === "linux")
    return listFolder("/proc").flatMap((pid) =>
      /^\d+$/.test(pid) && environmentOf(Number(pid))?.[name] === value ? Number(pid) : [],
    );
  const { stdout } = await runProgram({ argv: ["/bin/ps", "-AEwwo", "pid=,command="], cwd: "/", env: {} });
  const lines = stdout.split(/^(?= *\d+ )/m).filter((line) => `${line.trimEnd()} `.includes(` ${name}=${value} `));
  return lines.map((line) => Number.parseInt(line));
}

/** Whether our standard input is the output of another command of the same shell, as after a `|`. */
export async function isInPipeline(): Promise<boolean> {
  const siblings = (await listProcesses()).flatMap(({ pid, parent }) =>
    parent === process.ppid && pid !== process.pid ? pid : [],
  );
  if (siblings.length === 0) return false;
  if (process.platform === "linux") {
    const target = (path: string): Promise<string | undefined> => fs.promises.readlink(path).catch(() => undefined);
    const [input, ...outputs] = await Promise.all(
      ["self/fd/0", ...siblings.map((pid) => `${pid}/fd/1`)].map((link) => target(`/proc/${link}`)),
    );
    return input !== undefined && outputs.includes(input);
  }
  // Each end of a pipe has an address, and its name is the address of the other end.
  const fields = async (descriptor: number, pids: number[]): Promise<string> =>
    (
      await runProgram({
        argv: ["/usr/sbin/lsof", "-a", "-Fdn", "-d", String(descriptor), "-p", pids.join()],
        cwd: "/",
        env: {},
      })
    ).stdout;
  const address = /^d(\S+)$/m.exec(await fields(0, [process.pid]))?.[1];
  return (await fields(1, siblings)).split("\n").includes(`n->${address}`);
}

/** A process that has one of these files open for writing. With `only`, no other process is looked at. */
export async function writerOf(paths: string[], only?: number): Promise<number | undefined> {
  const files = paths.map((path) => fs.realpathSync.native(path));
  if (files.length === 0) return undefined;
  if (process.platform !== "linux") {
    const argv = ["/usr/sbin/lsof", "-Fa", ...(only ? ["-a", "-p", String(only)] : []), "--", ...files];
    const result = await runProgram({ argv, cwd: "/", env: {} }).catch(() => undefined);
    const writer = result?.stdout.split(/^p/m).find((fields) => /^a[wu]$/m.test(fields));
    return writer ? Number.parseInt(writer) : undefined;
  }
  const writes = async (link: string): Promise<boolean> =>
    files.includes(await fs.promises.readlink(link)) && ((await fs.promises.lstat(link)).mode & 0o200) !== 0;
  for (const pid of only ? [only] : listFolder("/proc").filter((name) => /^\d+$/.test(name))) {
    const links = listFolder(`/proc/${pid}/fd`).map((descriptor) => `/proc/${pid}/fd/${descriptor}`);
    if ((await Promise.all(links.map((link) => writes(link).catch(() => false)))).includes(true)) return Number(pid);
  }
  return undefined;
}

/** The process group to which the terminal of this process now gives its keys. */
export async function foregroundGroupOf(pid: number): Promise<number | undefined> {
  const argv = ["/bin/ps", "-o", "tpgid=", "-p", String(pid)];
  const said =
    process.platform === "linux" ? statusOf(pid)?.[5] : (await runProgram({ argv, cwd: "/", env: {} })).stdout;
  return Number(said) > 0 ? Number(said) : undefined;
}

/** A zombie does not count as alive. */
export function isAlive(pid: number): boolean {
  return signalProcess(pid, 0) && statusOf(pid)?.[0] !== "Z";
}

/** Tells a process from a later one with the same id, where there is a /proc. */
export function startTickOf(pid: number): string | undefined {
  return statusOf(pid)?.[19];
}

/** When the process started, to within a second. */
export async function startTimeOf(pid: number): Promise<number | undefined> {
  if (process.platform === "linux")
    return Date.now() - (uptime() * 1000 - Number(startTickOf(pid)) * TICK_MS) || undefined;
  const argv = ["/bin/ps", "-o", "lstart=", "-p", String(pid)];
  const { stdout } = await runProgram({ argv, cwd: "/", env: { TZ: "UTC" } });
  return Date.parse(`${stdout.trim()} UTC`) || undefined;
}

function fromProc(pid: number): ProcessInfo | undefined {
  const [state = "Z", parent, group] = statusOf(pid) ?? [];
  const command = readProc(pid, "cmdline")?.replaceAll("\0", " ").trim() ?? "";
  return state === "Z" ? undefined : { pid, parent: Number(parent), group: Number(group), command };
}

/** The fields after the name, which may itself hold spaces and brackets. */
function statusOf(pid: number): string[] | undefined {
  const stat = readProc(pid, "stat");
  return stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
}

function readProc(pid: number, name: string): string | undefined {
  try {
    return fs.readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return undefined;
  }
}
