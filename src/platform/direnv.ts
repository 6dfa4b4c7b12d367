import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { inflateSync } from "node:zlib";
import { z } from "zod";
import { oneLine, plainText } from "../protocol/text.ts";
import { parseJson } from "./files.ts";
import { definedEnv } from "./home.ts";
import type { Env } from "./home.ts";
import { findExecutable, runProgram } from "./programs.ts";

const Values = z.record(z.string(), z.string()).nullish();
/** What `DIRENV_DIFF` holds: the previous and the new values of what a folder has changed. */
const Diff = z.object({ p: Values, n: Values });
/** Null takes a variable away. */
const Export = z.record(z.string(), z.string().nullable());
const BOOKKEEPING = /^DIRENV_(DIFF|DIR|FILE|WATCHES)$/;
/** An `.envrc` may have to build a Nix shell. */
const TIME_LIMIT_S = 120;

/** The environment as it was before direnv loaded a folder's variables. */
export function withoutDirenv(env: Env): Env {
  if (!env.DIRENV_DIFF) return env;
  const { p: before, n: loaded } = readDiff(env.DIRENV_DIFF);
  const kept = Object.entries(env).filter(([name]) => !BOOKKEEPING.test(name) && !Object.hasOwn(loaded ?? {}, name));
  return { ...Object.fromEntries(kept), ...before };
}

/** The environment after `cd` into a folder. direnv itself decides what the user has allowed to run. */
export async function withDirenv(env: Env, cwd: string): Promise<{ env: Env; problem?: string }> {
  const direnv = findExecutable("direnv", env.PATH);
  if (!direnv || !(env.DIRENV_DIFF || hasFileToLoad(cwd) || hasFileToLoad(realpathSync(cwd)))) return { env };
  const { code, stdout, stderr } = await runProgram(
    { argv: [direnv, "export", "json"], cwd, env },
    { timeoutMs: TIME_LIMIT_S * 1000 },
  );
  const changes = Object.entries(Export.safeParse(parseJson(stdout)).data ?? {});
  const changed = definedEnv({ ...env, ...Object.fromEntries(changes.map(([name, to]) => [name, to ?? undefined])) });
  if (code === 0) return { env: changed };
  const lastLine = plainText(stderr).trim().split("\n").at(-1) ?? "";
  const cause =
    code === null ? `it did not finish in ${TIME_LIMIT_S} seconds` : lastLine.replace(/^direnv: (error )?/, "");
  return { env: changed, problem: `direnv did not load this folder's variables: ${oneLine(cause, 300)}` };
}

/** direnv looks in the folder and above it, and can be set up to load a `.env` too. */
function hasFileToLoad(folder: string): boolean {
  if ([".envrc", ".env"].some((name) => existsSync(join(folder, name)))) return true;
  return dirname(folder) !== folder && hasFileToLoad(dirname(folder));
}

function readDiff(packed: string): z.infer<typeof Diff> {
  try {
    return Diff.parse(parseJson(inflateSync(Buffer.from(packed, "base64url")).toString()));
  } catch {
    return {};
  }
}
