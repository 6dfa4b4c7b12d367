import { dirname, join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import type { Env } from "../../platform/home.ts";
import { type History, historyInFiles } from "../conversation/history.ts";
import { journalIn } from "../conversation/journal.ts";
import { parse, timeOf } from "../conversation/lenient.ts";
import type { SavedConversations } from "../conversation/saved.ts";
import type { Spent, TokenFormat } from "../conversation/tokens.ts";
import { Copier } from "./copier.ts";
import { headOf, updateCopy } from "./copies.ts";
import { openElsewhere } from "./elsewhere.ts";
import { copiesFolder, stepsFolder } from "./paths.ts";
import { openCodeFormat } from "./reader.ts";
import { Head, Step } from "./records.ts";

const COPIES = /\.jsonl$/;
const STEP = Buffer.from('"type":"step"');

const saved: SavedConversations = {
  trees: (env) => (journalIn(env) ? [{ root: folderOf(env), levels: [], files: COPIES }] : []),
  identify(_path, [first]) {
    const head = parse(Head, first);
    return head && { conversationId: head.id, cwd: head.cwd, archived: head.archived };
  },
  skim: (line) => line,
  companions: (path) => listFolder(stepsFolder(path)).map((name) => join(stepsFolder(path), name)),
  titleMarkers: [Buffer.from('{"type":"title"')],
};

const tokens: TokenFormat = {
  createReader: () => ({ memory: null, wants: (line) => line.includes(STEP), read: spentIn }),
  subagents: (path) => [{ root: stepsFolder(path), levels: [], files: COPIES }],
};

const inFiles = historyInFiles({ format: openCodeFormat, saved, tokens });

export const openCodeHistory: History = {
  ...inFiles,
  openElsewhere,
  copy: (env, failed) => new Copier(env, folderOf(env), failed),
  follow(place, onChange) {
    try {
      // The agent may have gone on while no daemon ran.
      const head = headOf(place.path);
      if (head) updateCopy({ database: head.database, folder: dirname(place.path) }, head.id);
    } catch {
      // What was copied stays readable, and the copier reports the fault.
    }
    return inFiles.follow(place, onChange);
  },
};

function folderOf(env: Env): string {
  return copiesFolder(journalIn(env) ?? "", env);
}

/** A fork's replies have ids of their own, but keep their times. */
function spentIn(record: unknown): Spent[] {
  const step = parse(Step, record);
  const at = timeOf(step?.timestamp);
  if (!step || at === undefined || step.spent.input + step.spent.output === 0) return [];
  const { model, spent } = step;
  return [{ ...spent, costUsd: spent.costUsd || undefined, key: `${at} ${spent.input} ${spent.output}`, at, model }];
}
