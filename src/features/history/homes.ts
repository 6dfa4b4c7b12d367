import fs from "node:fs";
import type { ConversationFiles } from "../../agents/conversation/history.ts";
import { watchFile } from "../../agents/conversation/watch.ts";
import type { Env } from "../../platform/home.ts";
import type { AgentHome } from "./jobs.ts";
import { type TreeListener, TreeWatcher } from "./watcher.ts";

/** The places where agents keep conversations, each watched for changes. */
export class Homes {
  readonly all: AgentHome[] = [];
  readonly #listener: TreeListener;
  readonly #watchers = new Map<string, TreeWatcher>();
  readonly #unwatch: (() => void)[] = [];

  constructor(listener: TreeListener) {
    this.#listener = listener;
  }

  get areAllWatched(): boolean {
    return [...this.#watchers.values()].every(({ isComplete }) => isComplete);
  }

  /** Returns whether the home is new. */
  add(id: string, { saved }: ConversationFiles, variables: Env): boolean {
    const trees = saved.trees(variables).filter(({ root }) => !this.#watchers.has(root));
    if (trees.length === 0) return false;
    this.all.push({ adapter: id, variables });
    if (saved.titles) this.#watchTitles(saved.titles.path(variables));
    for (const tree of trees) this.#watchers.set(tree.root, new TreeWatcher(tree, this.#listener));
    return true;
  }

  close(): void {
    for (const watcher of this.#watchers.values()) watcher.close();
    for (const unwatch of this.#unwatch) unwatch();
  }

  #watchTitles(path: string): void {
    const age = (): number | undefined => (fs.existsSync(path) ? fs.statSync(path).ctimeMs : undefined);
    let last = age();
    const check = (): void => {
      if (last !== (last = age())) this.#listener.foldersChanged();
    };
    this.#unwatch.push(watchFile(path, check));
  }
}
