import "./highlight.css";
import { createLowlight } from "lowlight";
import { GRAMMARS, languageOf } from "./highlight-languages.ts";
import type { Language } from "./highlight-languages.ts";

/** A language's name or alias as in a Markdown fence, or else a file's name or path. */
export interface Syntax {
  language?: string;
  file?: string;
}

export type Tone = "keyword" | "string" | "constant" | "name" | "type" | "comment" | "added" | "removed";

export interface Token {
  text: string;
  tone?: Tone;
}

/** Gives the tokens of each of `text.split("\n")`. */
export type Highlighter = (text: string) => Token[][];

/** Highlighting blocks the page, and some grammars take quadratic time on a minified line. */
const MAX_CHARS = 150_000;
const LONG_LINE = /^.{2000}/m;

const SCOPES: Record<Tone | "plain", string> = {
  keyword: "keyword doctag template-tag selector-tag name",
  string: "string regexp char link code",
  constant: "number literal symbol bullet attr attribute variable template-variable meta selector-attr selector-pseudo",
  name: "title section selector-id selector-class",
  type: "type built_in",
  comment: "comment quote",
  added: "addition",
  removed: "deletion",
  plain: "subst",
};
const TONES = new Map<string, Tone | undefined>(
  Object.entries(SCOPES).flatMap(([tone, scopes]) =>
    scopes.split(" ").map((scope) => [`hljs-${scope}`, tone === "plain" ? undefined : (tone as Tone)] as const),
  ),
);

/** Grammars that hand parts of their text to others. */
const EMBEDS: Partial<Record<Language, Language[]>> = {
  xml: ["css", "javascript"],
  javascript: ["xml"],
  typescript: ["xml"],
  dockerfile: ["bash"],
  shell: ["bash"],
};

const lowlight = createLowlight();
const highlighters = new Map<Language | undefined, Highlighter>();
type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export function loadedHighlighter(syntax: Syntax): Highlighter | undefined {
  return highlighters.get(languageOf(syntax));
}

export async function loadHighlighter(syntax: Syntax): Promise<Highlighter | undefined> {
  const language = languageOf(syntax);
  if (!language) return undefined;
  await Promise.all([language, ...(EMBEDS[language] ?? [])].map(register));
  if (!highlighters.has(language)) highlighters.set(language, (text) => highlight(language, text));
  return highlighters.get(language);
}

async function register(language: Language): Promise<void> {
  const grammar = await GRAMMARS[language]();
  if (!lowlight.listLanguages().includes(language)) lowlight.register(language, grammar.default);
}

function highlight(language: Language, text: string): Token[][] {
  const lines: Token[][] = [[]];
  function visit(node: Node, tone: Tone | undefined): void {
    if (node.type === "element") {
      const scope = String([node.properties.className].flat()[0]);
      for (const child of node.children) visit(child, TONES.has(scope) ? TONES.get(scope) : tone);
    } else if (node.type === "text") {
      for (const [index, part] of node.value.split("\n").entries()) {
        if (index > 0) lines.push([]);
        if (part) lines.at(-1)?.push({ text: part, tone });
      }
    }
  }
  const tooLarge = text.length > MAX_CHARS || LONG_LINE.test(text);
  const nodes: Node[] = tooLarge ? [{ type: "text", value: text }] : lowlight.highlight(language, text).children;
  for (const node of nodes) visit(node, undefined);
  return lines;
}
