import { type ReactNode, useRef } from "react";
import { PDF } from "../../../../protocol/upload-rules.ts";
import type { Attachments } from "../../lib/attachments.ts";
import { dataUrl } from "../../lib/picture.ts";
import { ActionChip } from "../../ui/chip.tsx";
import { FileInput } from "../../ui/file-input.tsx";
import { Icon } from "../../ui/icon.tsx";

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
