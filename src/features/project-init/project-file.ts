import fs from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { decodeForRewrite, statsOf, writeAtomic } from "../../platform/files.ts";
import { isInside } from "../../platform/folders.ts";
import { CodeTapError } from "../../protocol/errors.ts";

/** The names that a file of each kind can have. Some .txt files are a build's input. */
const KINDS = {
  instructions: /\.(md[cx]?|markdown)$|^\.\w+rules$|^(?!.*(requirements|constraints|CMakeLists)).*\.txt$/i,
  settings: /(settings|hooks).*\.jsonc?$/i,
  plugin: /^codetap\.js$/,
};
type Kind = keyof typeof KINDS;

/** A text file of the project, which is written back with the line ends and the byte order mark that it had. */
export class ProjectFile {
  /** Relative to the root. */
  readonly name: string;
  readonly path: string;
  /** With `\n` for line ends, unless it mixes them. Undefined if there is no file. */
  readonly text: string | undefined;
  readonly #encode: (text: string) => string;

  constructor(root: string, name: string, kind: Kind) {
    this.name = name;
    this.path = join(root, name);
    const bytes = readInside(root, this.path, kind);
    const { text, bom } = bytes ? decodeForRewrite(this.path, bytes) : { text: undefined, bom: "" };
    const isCrlf = text?.includes("\r\n") && !/(?<!\r)\n/.test(text);
    this.text = isCrlf ? text?.replaceAll("\r\n", "\n") : text;
    this.#encode = (next) => bom + (isCrlf ? next.replaceAll("\n", "\r\n") : next);
  }

  write(text: string): void {
    writeAtomic(this.path, this.#encode(text), 0o666);
  }
}

/** A clone can bring a link or a setting that leads to the user's own settings, into .git, or to a script. */
function readInside(root: string, path: string, kind: Kind): Buffer | undefined {
  let nearest = path;
  while (!statsOf(nearest)) nearest = dirname(nearest);
  if (!fs.existsSync(nearest) || !isInside(root, fs.realpathSync.native(nearest)))
    throw refusal(`${nearest} is a link that does not lead to a place in the project`);
  const real = relative(root, join(fs.realpathSync.native(nearest), relative(nearest, path)));
  if (real.toLowerCase().split(sep).includes(".git") || !KINDS[kind].test(basename(real))) {
    const fix = "Change the link or the setting that leads there, and try again.";
    throw new CodeTapError("conflict", `${join(root, real)} is no place for an agent's ${kind}. ${fix}`);
  }
  const stat = fs.statSync(nearest);
  if (nearest === path ? !stat.isFile() : !stat.isDirectory())
    throw refusal(`${nearest} is not a ${nearest === path ? "file" : "folder"}`);
  return nearest === path ? fs.readFileSync(path) : undefined;
}

function refusal(cause: string): CodeTapError {
  return new CodeTapError("conflict", `${cause}. Move it away, and try again.`);
}
