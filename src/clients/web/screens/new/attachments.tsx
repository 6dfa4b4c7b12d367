import { type ReactNode, useRef } from "react";
import { PDF } from "../../../../protocol/upload-rules.ts";
import { blobStore } from "../../lib/blob-store.ts";
import { type Picked, withPicked } from "../../lib/picked-files.ts";
import { dataUrl } from "../../lib/picture.ts";
import { useStore } from "../../lib/store.ts";
import { ActionChip } from "../../ui/chip.tsx";
import { FileInput } from "../../ui/file-input.tsx";
import { Icon } from "../../ui/icon.tsx";
import { FileDraft, type FileState } from "./file-draft.ts";

interface Attachments extends FileState {
  add: (files: File[]) => void;
  remove: (files: Picked[]) => void;
}

const drafts = new Map<string, FileDraft>();

/** Those of the draft with this name. They survive a reload, as its text does. */
export function useAttachments(name: string): Attachments {
  const key = `launcher.${name}`;
  const draft =
    drafts.get(name) ??
    new FileDraft({
      read: () => blobStore.read(key),
      write: (blob) => (blob ? blobStore.write(key, blob) : blobStore.remove(key)),
    });
  drafts.set(name, draft);
  return {
    ...useStore(draft.state),
    add: (chosen) => void draft.add((files) => withPicked(files, chosen)),
    remove: (files) => void draft.remove(files),
  };
}

export function AttachmentChips({ files, add, remove }: Attachments): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <ActionChip name="Picture" label="Add a picture or PDF" icon="plus" onClick={() => input.current?.click()} />
      <FileInput ref={input} multiple accept={`image/*,${PDF}`} onFiles={add} />
      {files.map(({ name, mediaType, base64 }, index) => (
        <button
          key={index}
          type="button"
          className="chip launcher-file"
          aria-label={`Remove ${name}`}
          onClick={() => remove(files.slice(index, index + 1))}
        >
          <span>
            {mediaType === PDF ? <Icon name="file" size={15} /> : <img src={dataUrl({ mediaType, base64 })} alt="" />}
            <span className="clip">{name}</span>
            <Icon name="close" size={12} />
          </span>
        </button>
      ))}
    </>
  );
}
