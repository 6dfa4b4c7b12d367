import { spawn } from "node:child_process";
import fs from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { errnoOf } from "./files.ts";
import type { Env } from "./home.ts";

export interface Program {
  /** The executable's absolute path, then its arguments. */
  argv: string[];
  cwd: string;
  env: Env;
}

export interface Finished {
  /** Null if a signal or the time limit ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** It was ended for printing more than `maxOutput`. */
  cut?: boolean;
}

export interface RunOptions {
  input?: string;
  timeoutMs?: number;
  /** In characters of stdout. */
  maxOutput?: number;
  onStart?: (pid: number) => void;
}

/** How long output may trail the exit: a grandchild can hold the pipes open for ever. */
const DRAIN_MS = 200;
/** How long a program that is out of time has to clean up, as git does its locks. */
const GRACE_MS = 2000;

/** Runs a program to its end, away from our terminal. It rejects only if the program cannot be started. */
export function runProgram(program: Program, options: RunOptions = {}): Promise<Finished> {
  const [file = "", ...args] = program.argv;
  return new Promise((resolve, reject) => {
    const child = spawn(file, args, { cwd: program.cwd, env: program.env, detached: true });
    if (child.pid) options.onStart?.(child.pid);
    const result: Finished = { code: null, stdout: "", stderr: "" };
    const kill = (): unknown => child.pid && signalProcess(-child.pid, "SIGKILL");
    let isLate = false;
    let timer = setTimeout(() => {
      isLate = true;
      if (child.pid) signalProcess(-child.pid, "SIGTERM");
      timer = setTimeout(kill, GRACE_MS);
    }, options.timeoutMs ?? 30_000);
    const finish = (): void => {
      clearTimeout(timer);
      if (isLate) kill();
      child.stdout.destroy();
      child.stderr.destroy();
      resolve(result);
    };
    child.stdout.setEncoding("utf8").on("data", (text: string) => {
      if (result.cut) return;
      result.stdout += text;
      if (result.stdout.length <= (options.maxOutput ?? Infinity)) return;
      result.cut = true;
      kill();
    });
    child.stderr.setEncoding("utf8").on("data", (text: string) => (result.stderr += text));
    child.stdin.on("error", () => undefined).end(options.input);
    child.on("error", reject).on("close", finish);
    child.on("exit", (code) => {
      result.code = isLate ? null : code;
      clearTimeout(timer);
      timer = setTimeout(() => setImmediate(finish), DRAIN_MS);
    });
  });
}

export function findExecutable(name: string, path: string | undefined): string | undefined {
  const folders = (path ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return (isAbsolute(name) ? [name] : folders.map((folder) => join(folder, name))).find(isExecutable);
}

/** A negative id names a process group. Returns whether anything was there. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return errnoOf(error) === "EPERM";
  }
}

/** Quotes one word for a place that takes only shell text, such as a script or an agent's hook setting. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The command that installs a system package here, for error messages. */
export function installCommand(name: string): string {
  const managers = {
    brew: "brew install",
    "apt-get": "sudo apt-get install",
    dnf: "sudo dnf install",
    pacman: "sudo pacman -S",
    apk: "sudo apk add",
  };
  const found = Object.entries(managers).find(([manager]) => findExecutable(manager, process.env.PATH));
  return `${found?.[1] ?? (process.platform === "darwin" ? managers.brew : managers["apt-get"])} ${name}`;
}

function isExecutable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.X_OK);
    return fs.statSync(path).isFile();
  } catch {
    return false;
  }
}
