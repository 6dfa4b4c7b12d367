import { type FSWatcher, statSync, watch } from "node:fs";
import { basename, dirname, relative, sep } from "node:path";
import { onBeat } from "../../platform/async.ts";

const BACKSTOP_MS = 2000;

/**
 * Calls `check` whenever the file may have changed, and returns a function that stops. A watch on the file itself
 * goes silent after a rename, so this also watches its folder, or the nearest one that exists.
 */
export function watchFile(path: string, check: () => void): () => void {
  let watcher: FSWatcher | undefined;
  let watched: string | undefined;
  const itself = watchItself(path, wake);

  function disarm(): void {
    watcher?.close();
    watcher = watched = undefined;
  }

  function arm(): void {
    itself.renew();
    // A deeper folder can appear while the watch on its parent is being set.
    for (let folder = nearestFolder(path); folder.key !== watched; folder = nearestFolder(path)) {
      disarm();
      const names = [relative(folder.path, path).split(sep)[0], basename(folder.path)];
      try {
        watcher = watch(folder.path, { persistent: false }, (_event, name) => {
          if (name !== null && !names.includes(name)) return;
          // The folder itself was removed. A new one may get the same inode.
          if (name === names[1]) disarm();
          wake();
        }).on("error", disarm);
        watched = folder.key;
      } catch {
        return; // Out of watches, or the folder is gone again: the timer stands in.
      }
    }
  }

  function wake(): void {
    arm();
    check();
  }

  const stopBackstop = onBeat(BACKSTOP_MS, wake);
  arm();
  return () => {
    stopBackstop();
    itself.close();
    disarm();
  };
}

/**
 * On macOS, a folder's watch hears nothing of a file that its writer holds open, as Codex does. `renew` begins the
 * watch, and moves it to a file that has taken the old one's place.
 */
export function watchItself(path: string, changed: () => void): { renew(): void; close(): void } {
  let watcher: FSWatcher | undefined;
  let inode: number | undefined;
  const close = (): void => {
    watcher?.close();
    watcher = inode = undefined;
  };
  function renew(): void {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (stats?.ino === inode) return;
      close();
      if (!stats?.isFile()) return;
      watcher = watch(path, { persistent: false }, (event) => {
        // It was removed or moved. A new file may get the same inode.
        if (event === "rename") close();
        changed();
      }).on("error", close);
      inode = stats.ino;
    } catch {
      // Out of watches, or it is gone again: the folder's watch and the timers stand in.
    }
  }
  return { renew, close };
}

function nearestFolder(path: string): { path: string; key: string } {
  const folder = dirname(path);
  try {
    return { path: folder, key: `${statSync(folder).ino}:${folder}` };
  } catch {
    return folder === path ? { path, key: path } : nearestFolder(folder);
  }
}
