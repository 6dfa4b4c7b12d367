import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { listFolder, parseJson, removeIfEmpty, writeIfChanged } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { editJsonc, readJsonc, removeJsonc } from "../../platform/jsonc.ts";
import { runProgram } from "../../platform/programs.ts";
import type { Launch } from "../adapter.ts";
import { MCP_SERVER } from "../shared/mcp-script.ts";
import { EXTENSION_SERVER } from "./mcp.ts";
import { geminiHome } from "./paths.ts";

export const EXTENSION = "codetap";
/** Names the launch's hook script, so that one extension serves every launch and every CODETAP_HOME. */
export const HOOK_VARIABLE = "CODETAP_HOOK";
const ENABLEMENT = "extension-enablement.json";

/** Each event, and how the hook script passes it on. */
const HOOKS = {
  SessionStart: "keep",
  SessionEnd: "",
  BeforeAgent: "keep",
  AfterAgent: "",
  BeforeTool: "",
  Notification: "",
};

/** Gemini shows a hook's name while it runs, and counts its time limit in milliseconds. */
export function hookEntry(command: string): unknown {
  return { hooks: [{ type: "command", name: "tap", command, timeout: 5000 }] };
}

/** Gemini has no flag for hooks or MCP, so ours are in an extension, off unless `-e` names it. Returns its folder if new. */
export function installExtension(env: Env): string | undefined {
  const extensions = join(geminiHome(env), "extensions");
  const folder = join(extensions, EXTENSION);
  const isNew = !fs.existsSync(folder);
  const hooks = Object.entries(HOOKS).map(([name, how]) => {
    return [name, [hookEntry(`[ -z "$${HOOK_VARIABLE}" ] || exec /bin/sh "$${HOOK_VARIABLE}" ${name} ${how}`.trim())]];
  });
  const description = "Lets CodeTap follow the sessions that it starts. It is off in all others.";
  const mcpServers = { [MCP_SERVER]: EXTENSION_SERVER };
  // Off first, so that no launch of the user's can ever find it on.
  editJsonc(join(extensions, ENABLEMENT), [EXTENSION], { overrides: ["!/*"] });
  writeJson(join(folder, "hooks", "hooks.json"), { hooks: Object.fromEntries(hooks) });
  writeJson(join(folder, "gemini-extension.json"), { name: EXTENSION, version: "1.0.0", description, mcpServers });
  return isNew ? folder : undefined;
}

/** Says what it removed. The folder goes first: without its entry, the extension would be on. */
export function removeExtension(env: Env): string[] {
  const extensions = join(geminiHome(env), "extensions");
  const [folder, enablement] = [join(extensions, EXTENSION), join(extensions, ENABLEMENT)];
  const removed = fs.existsSync(folder) ? [folder] : [];
  fs.rmSync(folder, { recursive: true, force: true });
  const entries = Object.keys(readJsonc(enablement) ?? {});
  if (!entries.includes(EXTENSION)) return removed;
  if (entries.length > 1) removeJsonc(enablement, [EXTENSION]);
  else fs.rmSync(enablement);
  removeIfEmpty(extensions);
  return [...removed, `its entry in ${enablement}`];
}

const Listed = z.array(z.object({ name: z.string(), isActive: z.boolean() }));

/** `-e` is the whole list, so the user's own active extensions must be named beside ours. */
export async function activeExtensions({ binary, cwd, env }: Launch): Promise<string[]> {
  const others = listFolder(join(geminiHome(env), "extensions")).filter(
    (name) => name !== EXTENSION && name !== ENABLEMENT,
  );
  // Asking takes over a second, and most people have none.
  if (others.length === 0) return [];
  const { stdout, stderr } = await runProgram({ argv: [binary, "extensions", "list", "-o", "json"], cwd, env });
  const listed = Listed.safeParse(parseJson(/^\[$.*^\]$/ms.exec(`${stdout}\n${stderr}`)?.[0])).data ?? [];
  return listed.filter(({ name, isActive }) => isActive && name !== EXTENSION).map(({ name }) => name);
}

function writeJson(path: string, value: object): void {
  writeIfChanged(path, `${JSON.stringify(value, null, 2)}\n`, 0o644);
}
