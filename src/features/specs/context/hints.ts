import { dirname } from "node:path";
import { codeBlock, oneLine, plainText } from "../../../protocol/text.ts";
import type { Attachment } from "../attachments.ts";
import { quoted, table } from "../markdown.ts";
import type { TokenFile, TokenTable } from "../tokens/token-file.ts";
import { findComponents } from "./components.ts";
import type { Component, Match } from "./components.ts";
import type { Size } from "./pictures.ts";

/** A spec goes into a model's context whole, so each part of it has a limit, in characters. The files have the rest. */
const MOST_TEXT = 4000;
const MOST_TOKENS = 60_000;
const MOST_TEXT_LINES = 200;
const MOST_PROBLEMS = 20;

/** The Markdown that tells an agent what the attachments hold, and what the project has for them. */
export async function writeHints(
  root: string,
  files: string[],
  prose: string,
  attachments: Attachment[],
): Promise<string> {
  const visual = attachments.filter(({ tokens }) => !tokens);
  const texts = visual.map(({ text = "" }) => text.slice(0, MOST_TEXT)).join("\n");
  const labels = [...new Set(texts.split("\n").map((line) => line.trim()))].filter(
    (line) => /^\p{L}.{5,58}$/u.test(line) && line.includes(" "),
  );
  const { all, matches } = await findComponents(root, files, {
    prose: [prose, texts, ...visual.map(({ name }) => name)].join("\n"),
    labels,
  });
  const tokens = attachments.flatMap(({ name, tokens: file }) =>
    file ? writeTokens(name, file, MOST_TOKENS / (attachments.length - visual.length)) : [],
  );
  return [
    "## Visual component hints",
    ...visual.flatMap(writeVisual),
    "### Existing components",
    writeComponents(all, matches),
    ...(tokens.length > 0 ? ["## Design tokens", ...tokens] : []),
  ].join("\n\n");
}

/** A guess from the proportions alone. */
export function shapeOf({ width, height }: Size): string {
  const ratio = width / height;
  if (Math.max(width, height) <= 256) return "an icon or a small part of a screen";
  if (ratio < 0.36) return width < 1400 ? "a long page at phone width" : "a long page at desktop width";
  if (ratio <= 0.62) return "a phone screen, in portrait";
  if (ratio < 0.9) return "a tablet screen, a page or a photo, in portrait";
  if (ratio < 1.2) return "about square: a card, a dialog or a photo";
  if (ratio > 2.8) return "a wide strip: a bar or a banner";
  if (ratio > 2.1 && ratio < 2.25) return "a phone screen, in landscape";
  return width >= 1000 ? "a desktop screen" : "a part of a screen, in landscape";
}

function writeVisual({ name, kind, size, text }: Attachment): string[] {
  const facts = size ? `${kind}, ${size.width} × ${size.height}. Shaped like ${shapeOf(size)}.` : `${kind}.`;
  const head = [`### [${quoted(name)}](${encodeURIComponent(name).replace(/\(/g, "%28").replace(/\)/g, "%29")})`];
  const words = plainText(text ?? "")
    .replace(/[^\S\n]+/g, " ")
    .replace(/\s*\n\s*/g, "\n")
    .trim();
  if (!words) return [...head, text === undefined ? facts : `${facts} It holds no text that can be read.`];
  const start = words.slice(0, MOST_TEXT).toWellFormed().split("\n", MOST_TEXT_LINES).join("\n");
  const cut = start.length < words.length;
  return [...head, `${facts} ${cut ? "The start of its" : "Its"} text:`, codeBlock(start, "text")];
}

function writeComponents(all: Component[], matches: Match[]): string {
  if (all.length === 0) return "The project has no React, Vue or Svelte components.";
  const lines = matches.map(({ name, framework, path, words, labels }) => {
    const reasons = [...words, ...labels.slice(0, 3).map((label) => `has the text ${quoted(label)}`)];
    return `- ${quoted(name)} (${framework}), ${quoted(path)}: ${reasons.join(", ")}`;
  });
  if (lines.length > 0) return `Reuse these before you make new ones.\n\n${lines.join("\n")}`;
  const counts = new Map<string, number>();
  for (const { path } of all) counts.set(dirname(path), (counts.get(dirname(path)) ?? 0) + 1);
  const folders = [...counts].toSorted(([, a], [, b]) => b - a).slice(0, 3);
  return `No component of the project matches by name or text. Look in ${folders.map(([folder]) => quoted(folder)).join(", ")}.`;
}

function writeTokens(name: string, { format, tables, problems }: TokenFile, most: number): string[] {
  const parts = [`### ${quoted(name)}`, `In the ${format} format.`];
  if (problems.length > 0) {
    const more = problems.length > MOST_PROBLEMS ? [`${problems.length - MOST_PROBLEMS} more problems`] : [];
    parts.push(
      [...problems.slice(0, MOST_PROBLEMS).map((problem) => oneLine(problem, 400)), ...more]
        .map((line) => `- **Problem:** ${line}`)
        .join("\n"),
    );
  }
  let [room, leftOut] = [most, 0];
  for (const tokens of tables) {
    const rows = tokens.rows.map(writeRow).filter((row) => (room -= Math.max(50, row.join(" | ").length)) > 0);
    leftOut += tokens.rows.length - rows.length;
    if (rows.length === 0) continue;
    if (tokens.title) parts.push(`#### ${quoted(oneLine(tokens.title, 100))}`);
    const modes = tokens.modes.length > 1 ? tokens.modes.map((mode) => quoted(oneLine(mode, 40))) : ["Value"];
    parts.push(table(["Token", "Type", ...modes], rows));
  }
  return leftOut > 0 ? [...parts, `${leftOut} more tokens are in the file.`] : parts;
}

function writeRow({ name, type, values }: TokenTable["rows"][number]): string[] {
  const cells = values.map((cell) => {
    if (!cell) return "";
    const value = cell.value === undefined ? "unresolved" : quoted(oneLine(cell.value, 200));
    return cell.alias ? `${value} from ${quoted(oneLine(cell.alias, 200))}` : value;
  });
  return [quoted(oneLine(name, 200)), oneLine(type?.replace(/[^\w -]/g, "") ?? "", 30), ...cells];
}
