import { useEffect, useState } from "react";
import type { Spec, SpecFields } from "../../../../protocol/spec.ts";
import { useConnection } from "../../connection/hooks.ts";
import { blobStore } from "../../lib/blob-store.ts";
import type { Picked } from "../../lib/picked-files.ts";
import { readList, storageSlot, writeList } from "../../lib/storage.ts";

/** Only what the user has changed, so that saving undoes nobody's change to another part. */
export interface Edit extends SpecFields {
  text?: string;
  detach?: string[];
}

interface Stored {
  /** The spec as it was when the edit began. */
  baseHash: string;
  baseText: string;
  edit: Edit;
  hasFiles?: boolean;
}

export interface EditDraft {
  edit: Edit;
  /** Undefined while those of an earlier visit are being read. */
  files: Picked[] | undefined;
  /** It was there before the sheet opened. */
  isRestored: boolean;
  /** The spec has changed since the edit began. */
  isStale: boolean;
  readonly change: (part: Edit) => void;
  readonly setFiles: (files: Picked[]) => void;
  readonly drop: () => void;
}

/** An edit of a spec that survives a reload, until it is dropped. */
export function useEditDraft(spec: Spec): EditDraft {
  const key = keyOf(useConnection().machine, spec);
  const [restored] = useState(() => readList<Stored>(storageSlot(key), ["baseHash", "baseText"])[0]);
  const [stored, setStored] = useState(restored);
  const [files, setFiles] = useState<Picked[] | undefined>(restored?.hasFiles ? undefined : []);
  useEffect(() => {
    if (restored?.hasFiles) void readFiles(key).then(setFiles);
  }, [key, restored]);

  function store(part: Partial<Stored>): void {
    // A picked file arrives some time after its tap, so the state of that render may be old.
    const [before] = readList<Stored>(storageSlot(key), ["baseHash", "baseText"]);
    const next = { baseHash: spec.hash, baseText: spec.text, edit: {}, ...(before ?? stored), ...part };
    setStored(next);
    writeList(storageSlot(key), [next]);
  }

  const edit = stored?.edit ?? {};
  return {
    edit,
    files,
    isRestored: restored !== undefined,
    isStale:
      stored !== undefined &&
      (stored.baseHash !== spec.hash || (edit.text !== undefined && stored.baseText !== spec.text)),
    change: (part) => store({ edit: { ...edit, ...part } }),
    setFiles(picked) {
      setFiles(picked);
      store({ hasFiles: picked.length > 0 });
      // They are too large for localStorage, and would take the typed text down with them.
      void blobStore.write(key, new Blob([JSON.stringify(picked)]));
    },
    drop: () => drop(key),
  };
}

export function dropEditDraft(machine: string, spec: Spec): void {
  drop(keyOf(machine, spec));
}

function keyOf(machine: string, { path }: Spec): string {
  return `draft.spec-edit.${machine}.${path}`;
}

function drop(key: string): void {
  storageSlot(key).write(null);
  void blobStore.remove(key);
}

async function readFiles(key: string): Promise<Picked[]> {
  try {
    return JSON.parse((await (await blobStore.read(key))?.text()) ?? "[]") as Picked[];
  } catch {
    return [];
  }
}
