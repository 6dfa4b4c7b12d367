import { type ReactNode, useEffect, useRef, useState } from "react";
import { PDF, PICTURE_TYPES } from "../../../../protocol/upload-rules.ts";
import { useAction } from "../../lib/action.ts";
import { blobStore } from "../../lib/blob-store.ts";
import { type Picked, withPicked } from "../../lib/picked-files.ts";
import { ActionChip } from "../../ui/chip.tsx";
import { Icon } from "../../ui/icon.tsx";

export interface Attachments {
  files: Picked[];
  error: string | undefined;
  isReading: boolean;
  add: (files: File[]) => void;
  set: (files: Picked[]) => void;
}

const KEY = "launcher";

/** They survive a reload, as the prompt does. */
export function useAttachments(): Attachments {
  const [files, setFiles] = useState<Picked[]>([]);
  const action = useAction();
  useEffect(() => {
    void blobStore.read(KEY).then(async (blob) => blob && setFiles(JSON.parse(await blob.text()) as Picked[]));
  }, []);

  function set(next: Picked[]): void {
    setFiles(next);
    void (next.length > 0 ? blobStore.write(KEY, new Blob([JSON.stringify(next)])) : blobStore.remove(KEY));
  }

  async function add(chosen: File[]): Promise<void> {
    const next = await withPicked(files, chosen);
    const odd = next.find(({ mediaType }) => ![PDF, ...PICTURE_TYPES].includes(mediaType));
    if (odd) throw new Error(`"${odd.name}" is not a PNG, JPEG, WebP or PDF file. Add it as one of those.`);
    set(next);
  }

  return { files, set, error: action.error, isReading: action.running, add: (chosen) => action.run(() => add(chosen)) };
}

export function AttachmentChips({ files, add, set }: Attachments): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <ActionChip name="Picture" label="Add a picture or PDF" icon="plus" onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        multiple
        accept={`image/*,${PDF}`}
        onChange={({ target }) => {
          add([...(target.files ?? [])]);
          // Or choosing the same file again would be no change.
          target.value = "";
        }}
      />
      {files.map(({ name, mediaType, base64 }, index) => (
        <button
          key={index}
          type="button"
          className="chip launcher-file"
          aria-label={`Remove ${name}`}
          onClick={() => set(files.toSpliced(index, 1))}
        >
          <span>
            {mediaType === PDF ? (
              <Icon name="file" size={15} />
            ) : (
              <img src={`data:${mediaType};base64,${base64}`} alt="" />
            )}
            <span className="clip">{name}</span>
            <Icon name="close" size={12} />
          </span>
        </button>
      ))}
    </>
  );
}
