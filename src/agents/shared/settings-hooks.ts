import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { parseJson, readText, rewriteText, writeAtomic } from "../../platform/files.ts";
import { editedJsonc, parseJsonc, readJsonc } from "../../platform/jsonc.ts";
import { shellQuote } from "../../platform/programs.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { hookScriptPath } from "./hook-script.ts";

const Settings = z.object({ hooks: z.record(z.string(), z.unknown()).optional() });
const Entry = z.object({ hooks: z.array(z.object({ command: z.string() })) });
/** The file before (in base64) and after our edit, so that an untouched file gets its very bytes back. */
const Undo = z.object({ before: z.string().nullable(), after: z.string() });

/**
 * The command of a hook in the user's settings. It does nothing in our own launches, which have hooks of their own, or
 * once CodeTap is gone.
 */
export function guestCommand(folder: string, args: string): string {
  const script = shellQuote(hookScriptPath(folder));
  return `[ -n "$CODETAP_LAUNCH" ] || [ ! -f ${script} ] || exec /bin/sh ${script} ${args}`.trim();
}

/** Adds our entries to the `hooks` of a user's settings file, and keeps everything else. */
export function addHooks(path: string, folder: string, hooks: Record<string, unknown[]>): void {
  removeHooks(path, folder);
  const existing = hooksIn(path);
  const before = fs.existsSync(path) ? fs.readFileSync(path, "base64") : null;
  let text = readText(path) ?? "";
  for (const [name, entries] of Object.entries(hooks)) {
    if (!Array.isArray(existing[name] ?? [])) throw notOfTheShape(path, `hooks.${name} is not a list`);
    for (const entry of entries) text = editedJsonc(path, text, ["hooks", name, -1], entry);
  }
  writeAtomic(undoPath(folder), JSON.stringify({ before, after: text }));
  rewriteText(path, text);
}

export function removeHooks(path: string, folder: string): void {
  const hooks = hooksIn(path);
  const undo = Undo.safeParse(parseJson(readText(undoPath(folder)))).data;
  const current = readText(path);
  if (current === undefined) return;
  if (undo?.after === current)
    return undo.before === null ? fs.rmSync(path) : writeAtomic(path, Buffer.from(undo.before, "base64"));

  const script = shellQuote(hookScriptPath(folder));
  const isOurs = (entry: unknown): boolean =>
    Entry.safeParse(entry).data?.hooks.some(({ command }) => command.includes(script)) ?? false;
  let text = current;
  for (const [name, entries] of Object.entries(hooks)) {
    if (!Array.isArray(entries) || !entries.some(isOurs)) continue;
    const ours = entries.flatMap((entry, index) => (isOurs(entry) ? [["hooks", name, index]] : [])).toReversed();
    for (const place of entries.every(isOurs) ? [["hooks", name]] : ours)
      text = editedJsonc(path, text, place, undefined);
  }
  if (text === current) return;
  const left = Object.keys(Settings.parse(parseJsonc(path, text)).hooks ?? {});
  rewriteText(path, left.length > 0 ? text : editedJsonc(path, text, ["hooks"], undefined));
}

/** Throws for a file that does not parse, before anything is written. */
function hooksIn(path: string): Record<string, unknown> {
  const settings = Settings.safeParse(readJsonc(path)).data;
  if (!settings) throw notOfTheShape(path, "it or its hooks are not an object");
  return settings.hooks ?? {};
}

function undoPath(folder: string): string {
  return join(folder, "undo.json");
}

function notOfTheShape(path: string, fault: string): CodeTapError {
  return new CodeTapError("bad_config", `${path} cannot take hooks: ${fault}. Fix that.`);
}
