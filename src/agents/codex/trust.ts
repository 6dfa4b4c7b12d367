import { locate } from "../../platform/git.ts";
import type { Launch } from "../adapter.ts";
import { readConfig, readOverrides } from "./config.ts";

/** Trust given this way lasts for the launch and writes nothing. A JSON string is a TOML string too. */
export function trustArgs(cwd: string, level: "trusted" | "untrusted" = "trusted"): string[] {
  const folders = foldersOf(cwd).map((path) => `${JSON.stringify(path)}={trust_level="${level}"}`);
  return ["-c", `projects={${folders.join(",")}}`];
}

/** The folder's own level counts before its project's, and an argument before the file. */
export async function isTrusted({ cwd, env, extraArgs }: Pick<Launch, "cwd" | "env" | "extraArgs">): Promise<boolean> {
  const layers = [...(await readOverrides(extraArgs)), (await readConfig(env)).config];
  const levels = foldersOf(cwd).flatMap((path) =>
    layers.flatMap(({ projects }) => projects?.[path]?.trust_level ?? []),
  );
  return levels[0] === "trusted";
}

function foldersOf(cwd: string): string[] {
  return [...new Set([cwd, locate(cwd).project.path])];
}
