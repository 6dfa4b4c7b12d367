import fs from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { removeIfEmpty, writeAtomic } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { editJsonc, removeJsonc } from "../../platform/jsonc.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { Launch } from "../adapter.ts";
import type { McpSupport } from "../facets.ts";
import { anyFileHas, chooseHttp, SETS_PROXY } from "../shared/mcp-http.ts";
import { MCP_SERVER, MCP_VARIABLE, mcpCommand, TOOL_SECONDS } from "../shared/mcp-script.ts";
import { envFilesAbove } from "./env-files.ts";
import { geminiHome, settingsPath } from "./paths.ts";
import { readLeniently } from "./settings.ts";
import { isTrusted } from "./trust.ts";

const TOOL_LIMIT = { timeout: TOOL_SECONDS * 1000 };
const URL_VARIABLE = "CODETAP_MCP_URL";
/** Gemini keeps a variable with such a name from other MCP servers. */
export const TOKEN_VARIABLE = "CODETAP_MCP_TOKEN";

/** One entry for all launches: Gemini puts in the variables' values, and starts the command if the URL is empty. */
export const EXTENSION_SERVER = {
  httpUrl: `\${${URL_VARIABLE}:-}`,
  headers: { Authorization: `\${${TOKEN_VARIABLE}:-}` },
  command: "/bin/sh",
  args: [`\${${MCP_VARIABLE}}`],
  ...TOOL_LIMIT,
};

export function mcpEnv(launch: Launch): Env {
  const { cwd, env } = launch;
  const home = geminiHome(env);
  const files = [cwd, dirname(home)].flatMap(envFilesAbove);
  const http = chooseHttp(launch, anyFileHas(files, SETS_PROXY));
  return { ...http?.env, [URL_VARIABLE]: http?.url ?? "", [TOKEN_VARIABLE]: http?.headers.Authorization ?? "" };
}

const PolicyPaths = z.object({ policyPaths: z.array(z.string()) });

/** At the lowest priority, so that a rule of the user's wins. */
function allowRules(names: string[]): string[] {
  return names.map(
    (name) => `[[rule]]\nmcpName = "${MCP_SERVER}"\ntoolName = "${name}"\ndecision = "allow"\npriority = 0\n`,
  );
}

/** Gemini ignores an extension's word that its tools are safe, so a policy of the launch allows them. */
export function policyArgs(launch: Launch, moreRules: string[] = []): string[] {
  const path = join(launch.folder, "policy.toml");
  fs.writeFileSync(path, [...allowRules(launch.unaskedTools), ...moreRules].join("\n"), { mode: 0o600 });
  const userChose = launch.extraArgs.some((arg) => /^--policy(=|$)/.test(arg));
  const theirs = userChose ? [] : userPolicies(launch);
  // Of two rules with one priority, the first wins.
  const paths = launch.readOnly ? [path, ...theirs] : [...theirs, path];
  // Gemini would split it there, and lose the user's rules.
  const withComma = paths.find((one) => one.includes(","));
  if (!withComma) return paths.flatMap((one) => ["--policy", one]);
  if (moreRules.length === 0) return [];
  throw new CodeTapError(
    "bad_config",
    `Gemini CLI cannot be given the rules that this turn needs, because ${withComma} has a comma. Rename that folder.`,
  );
}

/** `--policy` is the whole list, so what Gemini would have loaded must be named beside ours. */
function userPolicies(launch: Launch): string[] {
  const { cwd, env } = launch;
  const listed = (path: string): string[] => PolicyPaths.safeParse(readLeniently(path)).data?.policyPaths ?? [];
  const ofProject = listed(join(cwd, ".gemini", "settings.json"));
  const paths = [
    ...listed(settingsPath(env)),
    ...(ofProject.length > 0 && !launch.readOnly && (launch.trust || isTrusted(launch)) ? ofProject : []),
  ];
  return paths.length > 0 ? [...new Set(paths)] : [join(geminiHome(env), "policies")];
}

export const geminiMcp: McpSupport = {
  needsStructured: true,
  async install({ env, folder, unaskedTools }) {
    editJsonc(settingsPath(env), ["mcpServers", MCP_SERVER], { ...mcpCommand(folder), ...TOOL_LIMIT });
    writeAtomic(policyPath(env), allowRules(unaskedTools).join("\n"));
    return `${settingsPath(env)} and ${policyPath(env)}`;
  },
  async uninstall({ env }) {
    removeJsonc(settingsPath(env), ["mcpServers", MCP_SERVER]);
    fs.rmSync(policyPath(env), { force: true });
    removeIfEmpty(dirname(policyPath(env)));
  },
};

function policyPath(env: Env): string {
  return join(geminiHome(env), "policies", `${MCP_SERVER}.toml`);
}
