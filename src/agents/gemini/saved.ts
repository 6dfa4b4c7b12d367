import { createHash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { filesUnder, parseJson, readText } from "../../platform/files.ts";
import type { Launch } from "../adapter.ts";
import { isRecord, stringField } from "../conversation/lenient.ts";
import type { SavedConversations } from "../conversation/saved.ts";
import { chatFiles, geminiHome, PROJECT_MARKER } from "./paths.ts";

const HASH = /^[0-9a-f]{64}$/;

export const geminiSaved: SavedConversations = {
  trees: (env) => [{ root: join(geminiHome(env), "tmp"), levels: [/./, /^chats$/], files: /^session-.+\.jsonl?$/ }],
  skim: (line) => line,
  titleMarkers: [Buffer.from('summary"')],

  identify(path, records, folders) {
    const field = (name: string): string | undefined =>
      records.map((record) => stringField(record.$set ?? record, name)).find(Boolean);
    if (field("kind") === "subagent") return undefined;
    const project = dirname(dirname(path));
    return {
      // Without its header, only the start of the id is known.
      conversationId: field("sessionId") ?? basename(path).replace(/^.*-|\.jsonl?$/g, ""),
      cwd: folderOf(project, field("projectHash"), folders),
      // An upgrade copies a project from its hashed folder to a named one, and a resume copies a JSON file to a log.
      rank: (path.endsWith(".jsonl") ? 2 : 0) + (HASH.test(basename(project)) ? 0 : 1),
    };
  },

  companions(path, conversationId) {
    const [chats, project] = [dirname(path), dirname(dirname(path))];
    // A subagent's file is in a folder named after its parent, which may be a subagent too.
    const subagents = new Set(filesUnder(join(chats, conversationId)));
    for (const file of subagents)
      for (const deeper of filesUnder(join(chats, basename(file, ".jsonl")))) subagents.add(deeper);
    const outputs = filesUnder(join(project, "tool-outputs", `session-${conversationId}`));
    return [join(project, PROJECT_MARKER), ...subagents, ...outputs, ...filesUnder(join(project, conversationId))];
  },
};

/** Gemini CLI resumes only its own folder's conversations. One of another folder can be copied, under a new id. */
export function resumeArgs({ env, cwd }: Launch, conversationId: string): string[] {
  const files = chatFiles(env, conversationId);
  const isHere = files.some((path) => folderOf(dirname(dirname(path)), undefined, () => [cwd]) === cwd);
  return files[0] && !isHere ? ["--session-file", files[0]] : ["--resume", conversationId];
}

function folderOf(project: string, hash: string | undefined, others: () => Iterable<string>): string | undefined {
  const marked = readText(join(project, PROJECT_MARKER))?.trim();
  if (marked) return marked;
  // Gemini never takes a folder out of this list, so it also has the worktrees of removed tasks.
  const registry = parseJson(readText(join(dirname(dirname(project)), "projects.json")));
  const slugs = isRecord(registry) && isRecord(registry.projects) ? registry.projects : {};
  const wanted = hash ?? basename(project);
  return (
    Object.keys(slugs).find((folder) => slugs[folder] === basename(project)) ??
    [...Object.keys(slugs), ...others()].find((folder) => createHash("sha256").update(folder).digest("hex") === wanted)
  );
}
