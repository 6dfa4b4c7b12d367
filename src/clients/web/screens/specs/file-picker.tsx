import type { ReactNode } from "react";
import { CodeTapError } from "../../../../protocol/errors.ts";
import type { NewFile } from "../../../../protocol/upload.ts";
import { UPLOAD_LIMIT, UPLOADS_PER_MESSAGE, uploadTooLarge } from "../../../../protocol/upload-rules.ts";
import { useAction } from "../../lib/action.ts";
import { useMediaQuery } from "../../lib/media-query.ts";
import { fitPicture } from "../../lib/picture.ts";
import { Callout } from "../../ui/callout.tsx";
import { Icon } from "../../ui/icon.tsx";
import { FileTile } from "../../ui/tiles.tsx";

export interface Picked extends NewFile {
  mediaType: string;
}

/** Others are stored as they are: a drawing would lose its text, and a screenshot its true size. */
const FROM_A_CAMERA = /^image\/(jpeg|hei[cf]|avif)$/;

export function FilePicker({ files, onChange }: { files: Picked[]; onChange: (files: Picked[]) => void }): ReactNode {
  const touch = useMediaQuery("(pointer: coarse)");
  const action = useAction();
  const add = (chosen: File[]): void =>
    action.run(async () => {
      if (files.length + chosen.length > UPLOADS_PER_MESSAGE)
        throw new CodeTapError("too_large", `Add up to ${UPLOADS_PER_MESSAGE} files at a time.`);
      onChange([...files, ...(await Promise.all(chosen.map(read)))]);
    });
  return (
    <>
      <div className="tiles">
        {touch && <FileTile icon="camera" label="Camera" accept="image/*" capture onFiles={add} />}
        <FileTile icon="picture" label="Pictures" accept="image/*" onFiles={add} />
        <FileTile icon="file" label="PDF or tokens" accept=".pdf,.svg,.json,.tokens" onFiles={add} />
      </div>
      <Callout>{action.error}</Callout>
      {files.length > 0 && (
        <ul className="rows" aria-label="Files to attach">
          {files.map((file, index) => (
            <FileRow key={index} name={file.name} onRemove={() => onChange(files.toSpliced(index, 1))}>
              {file.mediaType.startsWith("image/") && (
                <img src={`data:${file.mediaType};base64,${file.base64}`} alt="" />
              )}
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

async function read(file: File): Promise<Picked> {
  const isHuge = file.size > UPLOAD_LIMIT && file.type.startsWith("image/");
  const content = FROM_A_CAMERA.test(file.type) || isHuge ? await fitPicture(file) : file;
  if (content.size > UPLOAD_LIMIT) throw uploadTooLarge(file.name);
  const address = await new Promise<string>((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve(typeof reader.result === "string" ? reader.result : ""));
    reader.addEventListener("error", () => reject(new Error(`"${file.name}" cannot be read. Choose it again.`)));
    reader.readAsDataURL(content);
  });
  return { name: file.name, mediaType: content.type, base64: address.split(",")[1] ?? "" };
}
