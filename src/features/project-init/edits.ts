import { z } from "zod";
import type { With } from "../../agents/facets.ts";
import { guardCommand, guardWords } from "../../agents/shared/guard-hook.ts";
import { editedJsonc, parseJsonc } from "../../platform/jsonc.ts";
import { sha256 } from "../../platform/secrets.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { FileAction } from "../../protocol/init.ts";
import type { ProjectFile } from "./project-file.ts";

/** What is to become of one file. It has `text` if it is to be written. */
export interface Edit {
  file: ProjectFile;
  action: FileAction;
  text?: string;
}

const BEGIN = "<!-- codetap init: begin -->";
const STAMP = /(?:\/\/ )?<!-- codetap init: (\w{12})\b[^>]*-->/;
const HookSettings = z.object({ hooks: z.record(z.string(), z.unknown()).optional() });

/** A file that is all ours, until the user changes it. */
export function wholeFile(file: ProjectFile, body: string, comment: "" | "// " = ""): Edit {
  const text = `${stamped(body, comment)}\n`;
  if (file.text === undefined) return edit(file, text);
  if (!isAsWritten(file.text)) return { file, action: "kept" };
  return edit(file, STAMP.exec(file.text)?.[1] === hashOf(body) ? file.text : text);
}

/** A part of the user's file that is ours, until the user changes it. */
export function section(file: ProjectFile, body: string): Edit {
  const text = file.text ?? "";
  const [begin, stamp] = [text.indexOf(BEGIN), STAMP.exec(text)];
  if (begin < 0 && !stamp) return edit(file, appended(text, `${BEGIN}\n\n${stamped(body)}`));
  const [from, to] = [begin + BEGIN.length, stamp ? stamp.index + stamp[0].length : 0];
  if (begin < 0 || !isAsWritten(text.slice(from, to))) return { file, action: "kept" };
  return edit(file, stamp?.[1] === hashOf(body) ? text : `${text.slice(0, from)}\n\n${stamped(body)}${text.slice(to)}`);
}

export function line(file: ProjectFile, wanted: string): Edit {
  const text = file.text ?? "";
  return edit(file, text.includes(wanted) ? text : appended(text, wanted));
}

/** Adds each of our hooks that is not there. One that the user has changed stays as it is. */
export function hooks(file: ProjectFile, { id, projectInit: workspace }: With<"projectInit">): Edit {
  if ("script" in workspace.hooks) return wholeFile(file, workspace.hooks.script, "// ");
  const { events, matcher, keys } = workspace.hooks;
  let text = file.text ?? "";
  let isChanged = false;
  const settings = HookSettings.safeParse(parseJsonc(file.path, text) ?? {}).data;
  for (const moment of ["pre", "post"] as const) {
    const entries: unknown = settings && (settings.hooks?.[events[moment]] ?? []);
    if (!Array.isArray(entries)) {
      const fault = settings ? `hooks.${events[moment]} is not a list` : "it or its hooks are not an object";
      throw new CodeTapError("bad_config", `${file.path} cannot take hooks: ${fault}. Fix that.`);
    }
    const ours = { matcher, hooks: [{ type: "command", command: guardCommand(moment, id), ...keys }] };
    const present = JSON.stringify(entries);
    if (present.includes(guardWords(moment, id))) isChanged ||= !present.includes(JSON.stringify(ours));
    else text = editedJsonc(file.path, text, ["hooks", events[moment], -1], ours);
  }
  return isChanged && text === file.text ? { file, action: "kept" } : edit(file, text);
}

function edit(file: ProjectFile, text: string): Edit {
  if (text === file.text) return { file, action: "unchanged" };
  return { file, text, action: file.text === undefined ? "created" : "updated" };
}

function appended(text: string, more: string): string {
  const gap = text === "" || text.endsWith("\n\n") ? "" : text.endsWith("\n") ? "\n" : "\n\n";
  return `${text}${gap}${more}\n`;
}

/** The stamp travels with the text, so an edit is known in every clone. */
function stamped(body: string, comment = ""): string {
  return `${body}\n${comment}<!-- codetap init: ${hashOf(body)}. Edit freely: it is renewed only while unchanged. -->`;
}

function isAsWritten(text: string): boolean {
  return STAMP.exec(text)?.[1] === hashOf(text.replace(STAMP, ""));
}

function hashOf(text: string): string {
  return sha256(text.replaceAll("\r\n", "\n").trim()).slice(0, 12);
}
