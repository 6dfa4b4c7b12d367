// What OpenCode finds and makes in a project.
import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { listFolder, parseJson, readText } from "../../platform/files.ts";
import { tryJsonc } from "../../platform/jsonc.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { isRecord } from "../conversation/lenient.ts";
import { listField } from "../conversation/tool-call.ts";
import { PLUGIN } from "./workspace.ts";

const OWN_FOLDER = ".opencode";
const ONE_COMMENT = /^\n\/\/ [ -~]*\n$/;

/** At each start it installs its package for plugins there. A manifest that names any other is somebody's work. */
export function isGenerated(path: string): boolean {
  if (basename(dirname(path)) !== OWN_FOLDER) return false;
  if (basename(path) !== "package.json") return /^(\.gitignore|package-lock\.json|bun\.lock)$/.test(basename(path));
  const manifest = parseJson(readText(path));
  if (!isRecord(manifest) || !isRecord(manifest.dependencies)) return false;
  return (
    [...Object.keys(manifest), ...Object.keys(manifest.dependencies)].join() === "dependencies,@opencode-ai/plugin"
  );
}

/** A newer part of OpenCode imports a project's plugins even when it is told to load nothing of the project. */
export function refuseProjectPlugins(cwd: string): void {
  const [plugin] = foldersUpToTop(cwd).flatMap(pluginsIn);
  if (!plugin) return;
  throw new CodeTapError(
    "unsupported",
    `OpenCode cannot review this project, since nothing keeps it from running the plugins in ${plugin}. Choose another agent.`,
  );
}

function pluginsIn(folder: string): string[] {
  const own = join(folder, OWN_FOLDER);
  const scripts = ["plugin", "plugins"]
    .flatMap((kind) => listFolder(join(own, kind)).map((name) => join(own, kind, name)))
    .filter((path) => /\.[jt]s$/.test(path) && !isOurs(readText(path) ?? ""));
  const configs = [folder, own]
    .flatMap((place) => [join(place, "opencode.json"), join(place, "opencode.jsonc")])
    .filter((path) => {
      const { value } = tryJsonc(readText(path) ?? "");
      return ["plugin", "plugins"].some((key) => listField(value, key).length > 0);
    });
  return [...scripts, ...configs];
}

/** As `codetap init` wrote it, with its stamp. */
function isOurs(text: string): boolean {
  return text.startsWith(PLUGIN) && ONE_COMMENT.test(text.slice(PLUGIN.length));
}

function foldersUpToTop(folder: string): string[] {
  const isTop = dirname(folder) === folder || fs.existsSync(join(folder, ".git"));
  return [folder, ...(isTop ? [] : foldersUpToTop(dirname(folder)))];
}
