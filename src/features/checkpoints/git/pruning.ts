import { rmSync } from "node:fs";
import fs from "node:fs/promises";
import { join } from "node:path";
import { listFolder, removeOlder, statsOf } from "../../../platform/files.ts";
import { Recorder } from "./recorder.ts";
import type { Store } from "./store.ts";

/** A snapshot that is being taken is in no table yet, so nothing younger than this is deleted. */
const GRACE_MS = 3600_000;

/**
 * Deletes all but these trees, and the index of each folder that has had no snapshot since `since`. What is in use is
 * asked and deleted in one step, so that no snapshot begins in between.
 */
export async function pruneStore(store: Store, trees: string[], since: number): Promise<void> {
  const indexes = listFolder(store.folder).flatMap((name) =>
    /^index-\w+$/.test(name) ? join(store.folder, name) : [],
  );
  const old = indexes.filter((index) => (statsOf(index)?.mtimeMs ?? 0) < since && !Recorder.isWriting(index));
  if (
    trees.length === 0 &&
    old.length === indexes.length &&
    !Recorder.isWriting(store.folder) &&
    Date.now() - (statsOf(store.folder)?.mtimeMs ?? 0) > GRACE_MS
  )
    return rmSync(store.folder, { recursive: true, force: true });
  for (const index of old) rmSync(index);
  const kept = new Set(trees);
  for (const index of indexes) if (!old.includes(index)) kept.add(await treeOfIndex(store, index));
  removeOlder(join(store.folder, "scratch"), GRACE_MS);
  const input = [...kept].map((tree) => `040000 tree ${tree}\t${tree}\n`).join("");
  await store.git(["update-ref", "refs/kept", (await store.git(["mktree"], { input })).trim()]);
  const gently = ["-c", "pack.threads=1", "-c", "pack.windowMemory=64m"];
  await store.git([...gently, "gc", "--quiet", `--prune=${GRACE_MS / 1000}.seconds.ago`], { timeoutMs: GRACE_MS });
}

/** From a copy, since a snapshot may be writing the index. */
function treeOfIndex(store: Store, index: string): Promise<string> {
  return store.withScratch(async (scratch) => {
    await fs.copyFile(index, join(scratch, "index"));
    return (await store.git(["write-tree"], { index: join(scratch, "index") })).trim();
  });
}
