import { parseXml, XmlElement, XmlError } from "@rgrove/parse-xml";
import type { Size } from "./pictures.ts";

const HOLDS_WORDS = new Set(["text", "title", "desc", "foreignObject"]);

/** Undefined for XML of another kind. No entity is expanded and nothing is fetched. */
export function readSvg(source: string): { size?: Size; text: string } | undefined {
  const root = parse(source);
  if (!root || localName(root) !== "svg") return undefined;
  const { width = "", height = "", viewBox = "" } = root.attributes;
  const given = [width, height].map((length) => Number(length.replace(/px$/, "")));
  const box = viewBox
    .trim()
    .split(/[\s,]+/)
    .slice(2)
    .map(Number);
  const [w, h] = [given, box].find((pair) => pair.length === 2 && pair.every((side) => side > 0)) ?? [];
  const lines = linesOf(root).map((line) => line.replace(/\s+/g, " ").trim());
  return {
    size: w && h ? { width: Math.round(w), height: Math.round(h) } : undefined,
    text: lines.filter(Boolean).join("\n"),
  };
}

function parse(source: string): XmlElement | null | undefined {
  try {
    return parseXml(source, { ignoreUndefinedEntities: true }).root;
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    if (/^<(!doctype\s+)?html/i.test(source)) return undefined;
    throw new Error(`it is an SVG file that is not valid XML at line ${error.line}`, { cause: error });
  }
}

function linesOf(element: XmlElement): string[] {
  if (HOLDS_WORDS.has(localName(element))) return [wordsOf(element)];
  return element.children.flatMap((child) => (child instanceof XmlElement ? linesOf(child) : []));
}

/** A span with a place of its own is a new line; any other may be the middle of a word. */
function wordsOf(element: XmlElement): string {
  if (["script", "style"].includes(localName(element))) return "";
  const isApart = localName(element) !== "tspan" || "y" in element.attributes || "dy" in element.attributes;
  const parts = element.children.map((child) =>
    child instanceof XmlElement ? wordsOf(child) : "text" in child ? child.text : "",
  );
  return (isApart ? " " : "") + parts.join("");
}

function localName({ name }: XmlElement): string {
  return name.slice(name.indexOf(":") + 1);
}
