import { dirname } from "node:path";
import { z } from "zod";
import { parseJson, readText } from "../../platform/files.ts";
import { locate } from "../../platform/git.ts";
import type { Launch } from "../adapter.ts";
import { maybe, maybeBoolean, parse } from "../conversation/lenient.ts";
import { statePath } from "./paths.ts";

const State = z.object({ projects: z.record(z.string(), maybe(z.object({ hasTrustDialogAccepted: maybeBoolean }))) });

/** Trust covers subfolders, and a repository's worktrees. */
export function isTrusted({ env, cwd }: Pick<Launch, "cwd" | "env">): boolean {
  const projects = parse(State, parseJson(readText(statePath(env))))?.projects ?? {};
  const covers = (folder: string): boolean =>
    projects[folder]?.hasTrustDialogAccepted === true || (folder !== dirname(folder) && covers(dirname(folder)));
  return covers(cwd) || covers(locate(cwd).project.path);
}
