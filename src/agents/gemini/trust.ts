import fs from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { z } from "zod";
import { removeJsonc } from "../../platform/jsonc.ts";
import type { Launch } from "../adapter.ts";
import { geminiHome, settingsPath } from "./paths.ts";
import { readLeniently } from "./settings.ts";

const TrustRules = z.record(z.string(), z.string());
const NeverAsks = z.object({ security: z.object({ folderTrust: z.object({ enabled: z.literal(false) }) }) });

/** The longest rule that covers the folder holds. */
export function isTrusted({ cwd, env }: Pick<Launch, "cwd" | "env">): boolean {
  if (env.GEMINI_RESTRICTED_MODE === "true" || env.GEMINI_CLI_TRUST_WORKSPACE === "false") return false;
  if (env.GEMINI_CLI_TRUST_WORKSPACE === "true") return true;
  if (NeverAsks.safeParse(readLeniently(settingsPath(env))).success) return true;
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH || join(geminiHome(env), "trustedFolders.json");
  const rules = TrustRules.safeParse(readLeniently(file)).data ?? {};
  const folder = comparable(cwd);
  const [longest] = Object.entries(rules)
    .filter(([path, rule]) => folder.startsWith(comparable(rule === "TRUST_PARENT" ? dirname(path) : path)))
    .toSorted(([a], [b]) => b.length - a.length);
  return longest?.[1].startsWith("TRUST") ?? false;
}

/** As Gemini compares folders: with links followed, and on macOS in lower case. It ends in a slash. */
function comparable(path: string): string {
  const real = join(fs.existsSync(path) ? fs.realpathSync(path) : resolve(path), sep);
  return process.platform === "darwin" ? real.toLowerCase() : real;
}

/** Gemini notes each folder whose hooks it has run, and has no switch against that. */
export function forgetFolder({ cwd, env }: Pick<Launch, "cwd" | "env">): void {
  removeJsonc(join(geminiHome(env), "trusted_hooks.json"), [cwd]);
}
