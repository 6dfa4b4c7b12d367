import fs from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import type { ConversationFiles } from "../../../agents/conversation/history.ts";
import { historyOf } from "../../../agents/conversation/journal.ts";
import { LineReader } from "../../../agents/conversation/lines.ts";
import type { Tree } from "../../../agents/conversation/saved.ts";
import { Source } from "../../../agents/conversation/source.ts";
import { ADAPTERS } from "../../../agents/registry.ts";
import { listFolder } from "../../../platform/files.ts";
import type { AgentHome, Job } from "../jobs.ts";

export interface Home extends AgentHome {
  agent: ConversationFiles;
  /** By conversation, where the agent keeps them apart. */
  titles: Map<string, string>;
}

export interface FileOnDisk {
  path: string;
  home: Home;
  modifiedAt: number;
  /** Changes whenever the file does. */
  stamp: string;
  isOnlyCopy?: true;
}

export function filesOf(adapterId: string): ConversationFiles | undefined {
  // An agent that the user has added is not among these, and has only our journal.
  return historyOf(ADAPTERS.find(({ id }) => id === adapterId) ?? {}).files;
}

/** Those of the job's files that exist, newest first. */
export function scan({ homes, copies, paths }: Job): FileOnDisk[] {
  const found = new Map<string, FileOnDisk>();
  const add = (path: string, home: Home, isOnlyCopy?: true): void => {
    const stats = found.has(path) ? undefined : statOf(path);
    if (!stats?.isFile()) return;
    // Only ctime shows a rewrite that keeps the size and the date.
    const stamp = `${stats.ino}:${stats.size}:${Math.round(stats.ctimeMs * 1000).toString(36)}`;
    found.set(path, { path, home, modifiedAt: Math.floor(stats.mtimeMs), stamp, isOnlyCopy });
  };
  for (const given of homes) {
    const agent = filesOf(given.adapter);
    if (!agent) continue;
    const home = { ...given, agent, titles: readTitles(agent, given) };
    for (const { adapter, path, variables } of copies)
      if (adapter === given.adapter && (paths?.includes(path) ?? true)) add(path, { ...home, variables }, true);
    for (const tree of agent.saved.trees(given.variables)) {
      const inTree = paths?.filter(
        (path) => (dirname(path) + sep).startsWith(tree.root + sep) && tree.files.test(basename(path)),
      );
      for (const path of inTree ?? walk(tree, tree.root, 0)) add(path, home);
    }
  }
  return [...found.values()].toSorted((a, b) => b.modifiedAt - a.modifiedAt);
}

export function walk(tree: Tree, folder: string, level: number): string[] {
  return listFolder(folder).flatMap((name) => {
    if (tree.files.test(name)) return join(folder, name);
    return tree.levels[level]?.test(name) ? walk(tree, join(folder, name), level + 1) : [];
  });
}

export function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function readTitles({ saved }: ConversationFiles, { variables }: AgentHome): Map<string, string> {
  const titles = new Map<string, string>();
  let source: Source | undefined;
  try {
    source = saved.titles && Source.open(saved.titles.path(variables));
    for (const line of source ? new LineReader(0).read(source, source.size) : []) {
      const named = line && saved.titles?.read(line.record);
      if (named) titles.set(named.conversationId, named.title);
    }
  } catch {
    // Without the titles, each conversation is named by its first prompt.
  }
  source?.close();
  return titles;
}
