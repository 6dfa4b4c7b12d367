import fs from "node:fs";
import { basename, join } from "node:path";
import type { Tree } from "../../agents/conversation/saved.ts";
import { watchFile } from "../../agents/conversation/watch.ts";
import { isFolder, listFolder } from "../../platform/files.ts";

export interface TreeListener {
  changed(path: string): void;
  /** A folder came or went, with whatever was in it. */
  foldersChanged(): void;
}

/** Watches every folder of a tree, also those that are made later. The tree itself need not exist yet. */
export class TreeWatcher {
  /** False once the system has refused a watch. */
  isComplete = true;
  readonly #tree: Tree;
  readonly #listener: TreeListener;
  readonly #watchers = new Map<string, fs.FSWatcher>();
  readonly #unwatchRoot: () => void;
  #closed = false;

  constructor(tree: Tree, listener: TreeListener) {
    this.#tree = tree;
    this.#listener = listener;
    this.#unwatchRoot = watchFile(tree.root, () => this.isComplete && this.#check(tree.root, 0));
    this.#watch(tree.root, 0);
  }

  close(): void {
    this.#closed = true;
    this.#unwatchRoot();
    this.#forget(this.#tree.root);
  }

  #watch(folder: string, level: number): void {
    if (this.#closed || this.#watchers.has(folder) || !isFolder(folder)) return;
    try {
      const watcher = fs.watch(folder, { persistent: false }, (_event, name) => this.#heard(folder, level, name));
      this.#watchers.set(
        folder,
        watcher.on("error", () => this.#forget(folder)),
      );
    } catch {
      this.isComplete = !isFolder(folder) && this.isComplete;
      return;
    }
    const wanted = this.#tree.levels[level];
    if (!wanted) return;
    for (const name of listFolder(folder)) if (wanted.test(name)) this.#watch(join(folder, name), level + 1);
  }

  #heard(folder: string, level: number, name: string | null): void {
    if (name === null) return this.#listener.foldersChanged();
    if (this.#tree.files.test(name)) return this.#listener.changed(join(folder, name));
    if (this.#tree.levels[level]?.test(name)) this.#check(join(folder, name), level + 1);
    // The folder itself was removed or moved, and another may be in its place by now.
    if (name === basename(folder)) this.#renew(folder, level);
  }

  #check(folder: string, level: number): void {
    if (isFolder(folder) !== this.#watchers.has(folder)) this.#renew(folder, level);
  }

  #renew(folder: string, level: number): void {
    this.#forget(folder);
    this.#watch(folder, level);
    this.#listener.foldersChanged();
  }

  #forget(root: string): void {
    for (const [folder, watcher] of this.#watchers) {
      if (folder !== root && !folder.startsWith(`${root}/`)) continue;
      watcher.close();
      this.#watchers.delete(folder);
    }
  }
}
