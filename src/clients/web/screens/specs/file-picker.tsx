import type { ReactNode } from "react";
import type { Attachments } from "../../lib/attachments.ts";
import { useTouch } from "../../lib/layout.ts";
import { dataUrl } from "../../lib/picture.ts";
import { Callout } from "../../ui/callout.tsx";
import { Icon } from "../../ui/icon.tsx";
import { FileTile } from "../../ui/tiles.tsx";

export function FilePicker({ files, error, add, remove }: Attachments): ReactNode {
  const touch = useTouch();
  return (
    <>
      <div className="tiles">
        {touch && <FileTile icon="camera" label="Camera" accept="image/*" capture onFiles={add} />}
        <FileTile icon="picture" label="Pictures" accept="image/*" onFiles={add} />
        <FileTile icon="file" label="PDF or tokens" accept=".pdf,.svg,.json,.tokens" onFiles={add} />
      </div>
      <Callout>{error}</Callout>
      {files.length > 0 && (
        <ul className="rows" aria-label="Files to attach">
          {files.map((file, index) => (
            <FileRow key={index} name={file.name} onRemove={() => remove([file])}>
              {file.mediaType.startsWith("image/") && <img src={dataUrl(file)} alt="" />}
            </FileRow>
          ))}
        </ul>
      )}
    </>
  );
}

export function FileRow({
  name,
  onRemove,
  children,
}: {
  name: string;
  onRemove: () => void;
  children?: ReactNode;
}): ReactNode {
  return (
    <li className="spec-file">
      <span className="spec-thumbnail">{children || <Icon name="file" />}</span>
      <span className="clip">{name}</span>
      <button type="button" className="button quiet" aria-label={`Remove ${name}`} onClick={onRemove}>
        Remove
      </button>
    </li>
  );
}
