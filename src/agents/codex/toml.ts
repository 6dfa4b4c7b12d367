// Load this file with import(): the parser would add to every start of the daemon, and few calls need it.
import { parse, parseDocument, patch } from "@decimalturn/toml-patch";
import type { TomlDocument } from "@decimalturn/toml-patch";
import { isRecord } from "../conversation/lenient.ts";

type Block = TomlDocument["cst"][number];
/** `[parent.name]`, however a file spells it. */
export type TableName = readonly [parent: string, name: string];

/** A fault is given by its line alone: the parser's message quotes that line, which may hold a key. */
export function parseToml(text: string): { value: unknown } | { faultLine: number } {
  try {
    return { value: parse(text) };
  } catch (error) {
    return { faultLine: isRecord(error) && typeof error.line === "number" ? error.line : 1 };
  }
}

/** Adds or replaces a table. It goes at the end, where `patch` would put it inline above the user's own. */
export function withTable(text: string, table: TableName, rows: string[]): string {
  const [parent, name] = table;
  const rest = withoutTable(text, table);
  const inline = patchInline(rest, parent, (tables) => (tables[name] = parse(rows.join("\n"))));
  if (inline !== undefined) return inline;
  const lines = [...(rest && !rest.endsWith("\n") ? [""] : []), "", `[${parent}.${name}]`, ...rows, ""];
  return rest + lines.join(rest.includes("\r\n") ? "\r\n" : "\n");
}

/** Cuts the lines that the parser names. `patch` would take the comments around them too, even the next table's. */
export function withoutTable(text: string, table: TableName): string {
  const [parent, name] = table;
  const lines = text.split(/(?<=\n)/);
  const cut = new Set<number>();
  const visit = (block: Block, above: string[]): void => {
    if (!("key" in block)) return;
    const path = "items" in block ? block.key.item.value : [...above, ...block.key.value];
    if ("items" in block) for (const row of block.items) visit(row, path);
    if (path[0] !== parent || path[1] !== name) return;
    const { start, end } = "items" in block ? block.key.loc : block.loc;
    for (let line = start.line; line <= end.line; line++) cut.add(line - 1);
    // The empty line before a header came with it.
    if ("items" in block && lines[start.line - 2]?.trim() === "") cut.add(start.line - 2);
  };
  for (const block of parseDocument(text).cst) visit(block, []);
  const rest = lines.filter((_, index) => !cut.has(index)).join("");
  return patchInline(rest, parent, (tables) => delete tables[name]) ?? rest;
}

/** An inline table takes no header later, and its entries share a line. Undefined if `key` is not one. */
function patchInline(text: string, key: string, edit: (table: Record<string, unknown>) => void): string | undefined {
  const document = parseDocument(text);
  const isInline = document.cst.some((block) => "equals" in block && block.key.value.join(".") === key);
  const root: unknown = document.toJsObject;
  const table = isInline && isRecord(root) && root[key];
  if (!isRecord(table)) return undefined;
  edit(table);
  return patch(text, root);
}
