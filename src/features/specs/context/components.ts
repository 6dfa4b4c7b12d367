import fs from "node:fs/promises";
import { basename, dirname, extname, join, parse } from "node:path";
import { decodeText } from "../../../platform/files.ts";

export interface Component {
  name: string;
  framework: "React" | "Vue" | "Svelte";
  /** From the project's root. */
  path: string;
}

export interface Match extends Component {
  /** The words of its name, and the lines of an attachment, that it was found by. */
  words: string[];
  labels: string[];
}

const MOST_FILES = 5000;
const LARGEST_FILE = 256 * 1024;
const MOST_MATCHES = 12;
const MAY_HOLD = /(\.([jt]sx|vue|svelte)|(^|\/)([A-Z]\w*|[A-Z]\w*\/index)\.js)$/;
const NOT_THE_APP = /(^|\/)(node_modules|dist|build|__tests__|__mocks__|\.\w+)\/|\.(test|spec|stories)\./;
const DECLARED = /^(export\s+)?(?:default\s+)?(?:async\s+)?(?:function|class|const)\s+([A-Z]\w*)/gm;
const EXPORTED = /^export\s+(?:\{[^}]*\}|default\s.*)/gm;
/** They say nothing of what a component shows. */
const FILLER = new Set(
  "a an and app base component container default for in index item of on page provider screen the to ui up view with wrapper".split(
    " ",
  ),
);
/** What people call the same thing. The first word stands for the others. */
const SAME = [
  ["login", "signin", "logon"],
  ["signup", "register", "registration"],
  ["dialog", "modal", "popup"],
  ["button", "btn"],
  ["input", "field", "textbox", "textfield"],
  ["nav", "navigation", "navbar"],
  ["select", "dropdown", "picker"],
  ["switch", "toggle"],
  ["toast", "snackbar"],
  ["spinner", "loader"],
  ["image", "img", "photo"],
];

/** `labels` are lines that an attachment shows. Best first. */
export async function findComponents(
  root: string,
  files: string[],
  { prose, labels }: { prose: string; labels: string[] },
): Promise<{ all: Component[]; matches: Match[] }> {
  const wanted = new Set(wordsOf(prose));
  const all: Match[] = [];
  for (const path of files.filter((file) => MAY_HOLD.test(file) && !NOT_THE_APP.test(file)).slice(0, MOST_FILES)) {
    const source = await readSource(join(root, path));
    const shown = labels.filter((label) => source.includes(label));
    for (const [index, component] of componentsIn(path, source).entries()) {
      const words = wordsOf(component.name).filter((word) => wanted.has(word));
      all.push({ ...component, words: [...new Set(words)], labels: index === 0 ? shown : [] });
    }
  }
  const share = ({ name, words }: Match): number => words.length / Math.max(1, new Set(wordsOf(name)).size);
  const score = (match: Match): number => match.words.length * share(match) + match.labels.length;
  const matches = all.filter((match) => share(match) >= 0.5 || match.labels.length > 0);
  return { all, matches: matches.toSorted((a, b) => score(b) - score(a)).slice(0, MOST_MATCHES) };
}

function componentsIn(path: string, source: string): Component[] {
  if (!source) return [];
  const { name: stem } = parse(path);
  const words = (/^(index$|\+)/.test(stem) ? `${basename(dirname(path))} ${stem.replace("index", "")}` : stem).match(
    /[\p{L}\p{N}]+/gu,
  );
  const fileName = (words ?? []).map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
  if (extname(path) === ".vue") return [{ name: fileName, framework: "Vue", path }];
  if (extname(path) === ".svelte") return [{ name: fileName, framework: "Svelte", path }];
  if (!/<\/|\/>/.test(source)) return [];
  const exported = new Set((source.match(EXPORTED) ?? []).join(" ").match(/\w+/g));
  const names = [...source.matchAll(DECLARED)].flatMap(([, isExported, name = ""]) =>
    (isExported || exported.has(name)) && /[a-z]/.test(name) && !name.endsWith("Context") ? [name] : [],
  );
  if (names.length === 0 && exported.has("default")) names.push(fileName);
  return [...new Set(names)].map((name) => ({ name, framework: "React", path }));
}

/** A link is not followed, since it may lead anywhere. */
async function readSource(path: string): Promise<string> {
  const stats = await fs.lstat(path).catch(() => undefined);
  return stats?.isFile() && stats.size <= LARGEST_FILE ? fs.readFile(path).then(decodeText, () => "") : "";
}

function wordsOf(text: string): string[] {
  const spaced = text.replace(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/gu, " ").toLowerCase();
  const words = spaced.replace(/\b(sign|log)[\s_-](in|up|on)\b/g, "$1$2").match(/\p{L}+/gu) ?? [];
  return words
    .map((word) => word.replace(/(?<=..)ies$/, "y").replace(/(?<=x|ch|ss)es$|(?<=..[^su])s$/, ""))
    .filter((word) => !FILLER.has(word))
    .map((word) => SAME.find((same) => same.includes(word))?.[0] ?? word);
}
