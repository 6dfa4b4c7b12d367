// Settings that an administrator manages outrank every layer of ours, so an account cannot win over a key in them.
import fs from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { runProgram } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { isRecord } from "../conversation/lenient.ts";
import { accountIn } from "../shared/account.ts";
import { CHOOSES_ACCOUNT } from "./variables.ts";

const PREFERENCES = "/Library/Managed Preferences";
const PROFILE = "com.anthropic.claudecode.plist";
/**
 * These variables only route a call, and a company's gateway passes on whichever key it gets. So they matter only to an
 * account that sets them too.
 */
const ROUTE = /BASE_URL$|CUSTOM_HEADERS$|REGION$/;

export interface ManagedSource {
  path: string;
  settings: unknown;
}

export async function refuseManagedKey(env: Env, read = managedSources): Promise<void> {
  const account = accountIn(env);
  if (!account) return;
  for (const { path, settings } of await read()) {
    const rival = rivalIn(settings, env);
    if (rival)
      throw new CodeTapError(
        "bad_config",
        `Claude Code would not use the account "${account.name}", since an administrator has set ${rival} in ${path}. Use \`--account default\`, or ask them to remove it.`,
      );
  }
}

export async function managedSources(
  folder = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code",
): Promise<ManagedSource[]> {
  const more = join(folder, "managed-settings.d");
  const dropIns = listFolder(more).filter((name) => /^[^.].*\.json$/.test(name));
  const files = [join(folder, "managed-settings.json"), ...dropIns.map((name) => join(more, name))];
  return [...files.map((path) => ({ path, settings: readIfAllowed(path) })), ...(await macProfiles())];
}

/** An administrator may keep a file from this user. Claude Code cannot read it either, so it must not stop a launch. */
function readIfAllowed(path: string): unknown {
  try {
    return parseJson(readText(path));
  } catch {
    return undefined;
  }
}

function macProfiles(): Promise<ManagedSource[]> {
  const folders = process.platform === "darwin" ? [join(PREFERENCES, userInfo().username), PREFERENCES] : [];
  const paths = folders.map((folder) => join(folder, PROFILE)).filter((path) => fs.existsSync(path));
  return Promise.all(
    paths.map(async (path) => {
      const argv = ["/usr/bin/plutil", "-convert", "json", "-o", "-", "--", path];
      return { path, settings: parseJson((await runProgram({ argv, cwd: "/", env: {} })).stdout) };
    }),
  );
}

function rivalIn(settings: unknown, env: Env): string | undefined {
  if (!isRecord(settings)) return undefined;
  if (settings.apiKeyHelper) return "apiKeyHelper";
  return Object.entries(isRecord(settings.env) ? settings.env : {}).find(([name, given]) => {
    const value = String(given).replace(/^(0|false)$/, "");
    return CHOOSES_ACCOUNT.test(name) && value !== (env[name] ?? "") && (!ROUTE.test(name) || env[name]);
  })?.[0];
}
