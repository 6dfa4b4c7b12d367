import { isMap, isScalar, parseDocument, stringify } from "yaml";
import { SpecStatus } from "../../protocol/spec.ts";
import type { SpecProblem } from "../../protocol/spec.ts";
import { singleLine } from "./markdown.ts";

export interface FrontMatter {
  /** Where the Markdown begins. */
  end: number;
  /** By lower-case key, each with its place in the file. Only those whose value is text. */
  fields: Map<string, { value: string; start: number; end: number }>;
  problems: SpecProblem[];
}

const OPENING = /^\s*---(.*)\n/;
const CLOSING = /^(?:---|\.\.\.)[^\S\n]*(?:\n|$)/m;

/** Every value is text, and no tag or alias is followed: it is data, and nothing in it can run. */
export function readFrontMatter(text: string): FrontMatter {
  const fields: FrontMatter["fields"] = new Map();
  const opening = OPENING.exec(text);
  if (!opening) return { end: 0, fields, problems: [] };
  const start = opening[0].length;
  const closing = CLOSING.exec(text.slice(start));
  const problem = (offset: number, message: string): SpecProblem => ({ line: lineAt(text, offset), message });
  if (!closing)
    return { end: start, fields, problems: [problem(start - 1, "The front matter has no end. Close it with `---`.")] };
  const end = start + closing.index + closing[0].length;
  if (opening[1]?.trim())
    return {
      end,
      fields,
      problems: [problem(start - 1, "Front matter is plain YAML. Leave only `---` on this line.")],
    };

  const source = text.slice(start, start + closing.index).replaceAll("\u00a0", " ");
  const { contents, errors, warnings } = parseDocument(source, { schema: "failsafe", prettyErrors: false });
  const problems = [...errors, ...warnings].slice(0, 1).map(({ pos, message }) => {
    const fix = "Write `key: value`, with quotes around a value that has a colon or starts with a sign.";
    return problem(
      start + Math.min(pos[0], source.length - 1),
      `The front matter is not plain YAML (${message}). ${fix}`,
    );
  });
  if (contents && !isMap(contents) && problems.length === 0)
    problems.push(problem(start, "The front matter must be lines of `key: value`."));
  for (const { key, value } of isMap(contents) ? contents.items : []) {
    if (!isScalar(key) || !isScalar(value)) continue;
    const place = { start: start + key.range[0], end: start + source.slice(0, value.range[1]).trimEnd().length };
    fields.set(String(key.value).toLowerCase(), { value: singleLine(value.source ?? ""), ...place });
  }
  const status = fields.get("status");
  if (status?.value && !SpecStatus.safeParse(status.value.toLowerCase().replace(/[-_]/, " ")).success)
    problems.push(problem(status.start, `There is no such status. Use one of: ${SpecStatus.options.join(", ")}.`));
  return { end, fields, problems };
}

/** Other keys and comments stay as they are. */
export function setField(text: string, key: string, value: string): string {
  const { end, fields } = readFrontMatter(text);
  const line = stringify({ [key]: value }, { lineWidth: 0 }).trimEnd();
  const field = fields.get(key);
  if (field) return field.value === value ? text : text.slice(0, field.start) + line + text.slice(field.end);
  if (end === 0) return `---\n${line}\n---\n\n${text}`;
  const closing = text.lastIndexOf("\n", end - 2) + 1;
  return `${text.slice(0, closing)}${line}\n${text.slice(closing)}`;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}
