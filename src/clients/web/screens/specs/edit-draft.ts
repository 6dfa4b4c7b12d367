import { useState } from "react";
import type { Spec, SpecFields } from "../../../../protocol/spec.ts";
import { useConnection } from "../../connection/hooks.ts";
import { type Attachments, dropAttachments, useAttachments } from "../../lib/attachments.ts";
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
}

export interface EditDraft {
  edit: Edit;
  attachments: Attachments;
  /** It was there before the sheet opened. */
  isRestored: boolean;
  /** The spec has changed since the edit began. */
  isStale: boolean;
  readonly change: (part: Edit) => void;
  readonly drop: () => void;
}

/** An edit of a spec that survives a reload, until it is dropped. */
export function useEditDraft(spec: Spec): EditDraft {
  const key = keyOf(useConnection().machine, spec);
  const [restored] = useState(() => readList<Stored>(storageSlot(key), ["baseHash", "baseText"])[0]);
  const [stored, setStored] = useState(restored);
  const attachments = useAttachments(key);

  function store(part: Partial<Stored>): void {
    const next = { baseHash: spec.hash, baseText: spec.text, edit: {}, ...stored, ...part };
    setStored(next);
    writeList(storageSlot(key), [next]);
  }

  const edit = stored?.edit ?? {};
  return {
    edit,
    attachments: {
      ...attachments,
      add(files) {
        // Adding a file begins an edit, as typing does.
        store({});
        attachments.add(files);
      },
    },
    isRestored: restored !== undefined,
    isStale:
      stored !== undefined &&
      (stored.baseHash !== spec.hash || (edit.text !== undefined && stored.baseText !== spec.text)),
    change: (part) => store({ edit: { ...edit, ...part } }),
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
  dropAttachments(key);
}
