import { blobStore } from "./blob-store.ts";
import { FileDraft, type FileState } from "./file-draft.ts";
import { type Picked, withPicked } from "./picked-files.ts";
import { useStore } from "./store.ts";

export interface Attachments extends FileState {
  add: (files: File[]) => void;
  remove: (files: Picked[]) => void;
}

const drafts = new Map<string, FileDraft>();

/** The files of an unsent form, which survive a reload as its text does. `check` throws for files that it refuses. */
export function useAttachments(key: string, check?: (files: Picked[]) => Picked[]): Attachments {
  const draft = draftOf(key);
  return {
    ...useStore(draft.state),
    add: (chosen) => void draft.add((files) => withPicked(files, chosen).then(check)),
    remove: (files) => void draft.remove(files),
  };
}

export function dropAttachments(key: string): void {
  void draftOf(key).clear();
}

function draftOf(key: string): FileDraft {
  const draft =
    drafts.get(key) ??
    new FileDraft({
      read: () => blobStore.read(key),
      write: (blob) => (blob ? blobStore.write(key, blob) : blobStore.remove(key)),
    });
  drafts.set(key, draft);
  return draft;
}
