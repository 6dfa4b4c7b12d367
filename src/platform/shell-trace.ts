// Finds the files that a shell's profile reads, from the shell's own trace of the commands that it runs.
import fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isFolder } from "./files.ts";
import type { Env } from "./home.ts";
import { type Program, runProgram, shellQuote } from "./programs.ts";

export interface ProfileSources {
  /** Every path that the profile names. Many do not exist. */
  paths: string[];
  /** A new file in one of these may be sourced too. */
  folders: string[];
}

interface Dialect {
  options: string[];
  /** What makes it write its trace to descriptor 9, where a profile's own redirections cannot hide it. */
  env(scratch: string, env: Env): Promise<Env> | Env;
  /** What the shell reads by itself. */
  startFiles(home: string, env: Env): string[];
}

const END = "codetap-traced";
/**
 * The trace goes to a file, since fish opens the descriptor by name, which fails for a socket. It shows the profile's
 * keys, so the files lose their names first, and a daemon that dies leaves nothing of them.
 */
const INTO_FILES = 'exec 9>"$0/trace" 2>"$0/stderr" >/dev/null; /bin/rm -f "$0/trace" "$0/stderr"; exec "$@"';
const MOST_CHARACTERS = 30_000_000;
const MOST_PATHS = 5000;
/** What bash, zsh and fish put before a command. */
const PREFIX = /^(\++|\++[^\s+][^>]*>|-+>) /;
const WORD = /(?:'[^']*'|\\.|[^\s'\\])+/g;
/** The word after these is a file, also if it is relative. */
const TAKES_FILE = /^(source|\.|cat|-[efrs])$/;

const inEach = (folders: string[], names: string[]): string[] =>
  folders.flatMap((folder) => names.map((name) => join(folder, name)));

const DIALECTS: Record<string, Dialect> = {
  bash: {
    options: ["-x"],
    env: () => ({ BASH_XTRACEFD: "9" }),
    startFiles: (home) => [
      ...inEach(["/etc"], ["profile", "bashrc", "bash.bashrc"]),
      ...inEach([home], [".bash_profile", ".bash_login", ".profile"]),
    ],
  },
  zsh: {
    options: ["-x"],
    // Its trace can only go to stderr, so a trap names the file of each command too.
    async env(scratch, { ZDOTDIR }) {
      const lines = [
        ZDOTDIR ? `export ZDOTDIR=${shellQuote(ZDOTDIR)}` : "unset ZDOTDIR",
        `trap 'print -ru9 -- + \${(M)ZSH_DEBUG_CMD:#true ${END}} \${(q-)\${(%):-%x}}' DEBUG`,
        '[[ ! -f ${ZDOTDIR:-$HOME}/.zshenv ]] || source "${ZDOTDIR:-$HOME}/.zshenv"',
      ];
      await fs.writeFile(join(scratch, ".zshenv"), `${lines.join("\n")}\n`);
      return { ZDOTDIR: scratch };
    },
    startFiles: (home, { ZDOTDIR }) => [
      ...inEach(["/etc", "/etc/zsh"], ["zshenv", "zprofile", "zshrc", "zlogin"]),
      ...inEach([ZDOTDIR || home], [".zshenv", ".zprofile", ".zshrc", ".zlogin"]),
    ],
  },
  fish: {
    options: ["--debug-output=/dev/fd/9"],
    env: () => ({ fish_trace: "1" }),
    startFiles: (home, { XDG_CONFIG_HOME }) =>
      inEach(["/etc/fish", join(XDG_CONFIG_HOME || join(home, ".config"), "fish")], ["config.fish", "fish_variables"]),
  },
};

export function canTrace(shell: string): boolean {
  return Object.hasOwn(DIALECTS, basename(shell));
}

/** Runs the profile for its trace alone, since tracing can change its values. Undefined if the trace may be incomplete. */
export async function traceProfile(
  { argv: [shell = "", ...options], cwd, env }: Program,
  timeoutMs: number,
): Promise<ProfileSources | undefined> {
  const dialect = canTrace(shell) ? DIALECTS[basename(shell)] : undefined;
  if (!dialect || !env.HOME) return undefined;
  const scratch = await fs.mkdtemp(join(tmpdir(), "codetap-trace-"));
  const files = await Promise.all(["trace", "stderr"].map((name) => fs.open(join(scratch, name), "w+", 0o600)));
  try {
    const traced = [shell, ...dialect.options, ...options, "-c", `true ${END}`];
    const argv = ["/bin/sh", "-c", INTO_FILES, scratch, ...traced];
    const { code } = await runProgram(
      { argv, cwd, env: { ...env, ...(await dialect.env(scratch, env)) } },
      { timeoutMs },
    );
    const [trace = "", stderr = ""] = await Promise.all(files.map(readUpTo));
    if (code !== 0 || !new RegExp(`^[-+>]+ true ${END}\\b`, "m").test(trace)) return undefined;
    const sources = sourcesIn(`${trace}\n${stderr}`, cwd);
    const startFiles = dialect.startFiles(env.HOME, env);
    return (
      sources && {
        paths: [...startFiles, ...sources.paths].filter((path) => !path.startsWith(scratch)),
        // Programs add and remove files in the home folder all the time.
        folders: sources.folders.filter((folder) => folder !== env.HOME),
      }
    );
  } finally {
    await Promise.all(files.map((file) => file.close()));
    await fs.rm(scratch, { recursive: true, force: true });
  }
}

async function readUpTo(file: fs.FileHandle): Promise<string> {
  if ((await file.stat()).size > MOST_CHARACTERS) throw new Error("The trace is too long to read");
  return file.readFile("utf8");
}

function sourcesIn(trace: string, cwd: string): ProfileSources | undefined {
  const [paths, folders] = [new Set<string>(), new Set<string>()];
  let hasMoved = false;
  for (const line of new Set(trace.split("\n"))) {
    if (!PREFIX.test(line)) continue;
    const quoted =
      line
        .replace(PREFIX, "")
        .replace(/^(builtin|command) /, "")
        .match(WORD) ?? [];
    const words = quoted.map((word) => word.replace(/'([^']*)'|\\(.)/g, "$1$2"));
    const [command = "", file] = words;
    hasMoved ||= /^(cd|pushd)$/.test(command);
    if (file && file !== "-" && /^(source|\.)$/.test(command)) {
      // The shell may have found it in another folder or on PATH, or have spelt its name in escapes.
      if (!isAbsolute(file) && (hasMoved || !/^\.\.?\//.test(file))) return undefined;
      folders.add(dirname(resolve(cwd, file)));
    }
    for (const [index, word] of words.entries()) {
      if (!isAbsolute(word) && !TAKES_FILE.test(words[index - 1] ?? "")) continue;
      const path = resolve(cwd, word);
      // A pattern stays as it is when it matches nothing.
      if (basename(path).includes("*") && isFolder(dirname(path))) folders.add(dirname(path));
      paths.add(path);
    }
  }
  const isOnDisk = (path: string): boolean => !/^\/(dev|proc)(\/|$)/.test(path);
  if (paths.size > MOST_PATHS) return undefined;
  return { paths: [...paths].filter(isOnDisk), folders: [...folders].filter(isOnDisk) };
}
