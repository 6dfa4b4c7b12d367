import fs from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { readText } from "../../platform/files.ts";
import { locate } from "../../platform/git.ts";
import type { Launch } from "../adapter.ts";
import { listOf } from "../conversation/lenient.ts";
import { guardCommand, guardWords } from "../shared/guard-hook.ts";
import { sharedHookStates } from "./accounts.ts";
import { withBriefServer } from "./brief-server.ts";
import { trustArgs } from "./trust.ts";
import { codexWorkspace } from "./workspace.ts";

const Hook = z.object({ key: z.string(), currentHash: z.string(), command: z.string() });
type Hook = z.infer<typeof Hook>;
const Listed = z.object({ data: z.array(z.object({ hooks: listOf(Hook) })) });
const OURS = [guardCommand("pre", "codex"), guardCommand("post", "codex")];

/** The last answer for each folder, with all that it depends on. Asking starts a Codex of its own. */
const known = new Map<string, { question: string; hooks: Hook[] }>();

/** All entries go in one option, since a second option would replace the first. */
export async function hookTrustArgs(launch: Launch): Promise<string[]> {
  const entries = [...(await sharedHookStates(launch.env)), ...(launch.readOnly ? [] : await ownHookStates(launch))];
  return entries.length > 0 ? ["-c", `hooks.state={${entries.join(",")}}`] : [];
}

/**
 * Trusts the hooks that `codetap init` wrote, for one launch and with nothing saved. A hook counts only if its command is
 * ours to the letter. Any other, and all of them if Codex does not answer, are left for the user to review.
 */
async function ownHookStates(launch: Launch): Promise<string[]> {
  const files = hookFiles(launch.cwd);
  if (
    !files.some(({ text }) => text.includes(guardWords("pre", "codex")) || text.includes(guardWords("post", "codex")))
  )
    return [];
  const question = JSON.stringify([launch.binary, launch.version, files]);
  const last = known.get(launch.cwd);
  const hooks = last?.question === question ? last.hooks : await listHooks(launch);
  const ours = hooks.filter(({ command }) => OURS.includes(command));
  if (ours.length === 0) return [];
  known.set(launch.cwd, { question, hooks: ours });
  return ours.map(({ key, currentHash }) => `${JSON.stringify(key)}={trusted_hash=${JSON.stringify(currentHash)}}`);
}

/** In a worktree, Codex reads the main checkout's. */
function hookFiles(cwd: string): { path: string; text: string }[] {
  const folders = [locate(cwd).project.path];
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) folders.push(folder);
  return [...new Set(folders)].flatMap((folder) => {
    const path = join(folder, codexWorkspace.hooks.file);
    try {
      return fs.statSync(path).isFile() ? [{ path, text: readText(path) ?? "" }] : [];
    } catch {
      return [];
    }
  });
}

/**
 * Only Codex knows a hook's key and hash. It lists a project's hooks only if that is trusted, which the user may yet do
 * in its dialog; with no thread started, nothing of the project runs.
 */
async function listHooks(launch: Launch): Promise<Hook[]> {
  const { cwd } = launch;
  const reply = withBriefServer(launch, trustArgs(cwd), (call) => call("hooks/list", { cwds: [cwd] }));
  return Listed.safeParse(await reply.catch(() => undefined)).data?.data.flatMap(({ hooks }) => hooks) ?? [];
}
