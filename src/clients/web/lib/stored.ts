import { useSyncExternalStore } from "react";
import { storageSlot } from "./storage.ts";
import { createStore } from "./store.ts";

const changes = createStore(0);

function subscribe(listener: () => void): () => void {
  const unsubscribe = changes.subscribe(listener);
  addEventListener("storage", listener);
  return () => {
    unsubscribe();
    removeEventListener("storage", listener);
  };
}

/** A saved text that every part of the page, and every tab, sees change. It is empty while there is none. */
export function useStored(name: string): [string, (text: string) => void] {
  return [useSyncExternalStore(subscribe, () => readStored(name)), (text) => writeStored(name, text)];
}

export function readStored(name: string): string {
  return storageSlot(name).read() ?? "";
}

export function writeStored(name: string, text: string): void {
  storageSlot(name).write(text || null);
  changes.set(changes.get() + 1);
}
