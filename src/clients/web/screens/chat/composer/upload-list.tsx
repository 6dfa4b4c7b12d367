import "./upload-list.css";
import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { PDF } from "../../../../../protocol/upload-rules.ts";
import type { Upload } from "../../../../../protocol/upload.ts";
import { useConnection } from "../../../connection/hooks.ts";
import type { Progress } from "../../../connection/uploader.ts";
import { useStore } from "../../../lib/store.ts";
import { keepFocus } from "../../../ui/form.tsx";
import { Icon } from "../../../ui/icon.tsx";

export type ShownUpload = Pick<Upload, "id" | "name" | "mediaType">;

/** The files of a draft, or of a message that is on its way. */
export function UploadList<T extends ShownUpload>(props: {
  uploads?: readonly T[];
  onRemove?: (upload: T) => void;
}): ReactNode {
  const { uploads = [], onRemove } = props;
  const progress = useStore(useConnection().uploader.progress);
  if (uploads.length === 0) return null;
  return (
    <ul className="uploads" aria-label="Attached files">
      {uploads.map((upload) => (
        <li key={upload.id}>
          <Thumbnail upload={upload} />
          <span className="row-text">
            <span className="clip">{upload.name}</span>
            <State name={upload.name} progress={progress[upload.id]} />
          </span>
          {onRemove && (
            <button
              type="button"
              className="button quiet"
              aria-label={`Remove ${upload.name}`}
              onMouseDown={keepFocus}
              onClick={() => onRemove(upload)}
            >
              Remove
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

function State({ name, progress }: { name: string; progress: Progress | undefined }): ReactNode {
  if (!progress) return null;
  if (progress.state === "sending") return <progress value={progress.part} aria-label={`Uploading ${name}`} />;
  const words = { done: "Uploaded", waiting: "Waiting for a connection", refused: "Not uploaded" };
  return <span className={`row-detail clip upload-${progress.state}`}>{words[progress.state]}</span>;
}

function Thumbnail({ upload: { id, mediaType } }: { upload: ShownUpload }): ReactNode {
  const { uploader } = useConnection();
  const [url, setUrl] = useState<string>();
  useEffect(() => {
    if (mediaType === PDF) return undefined;
    const made = uploader.blob(id).then((blob) => blob && URL.createObjectURL(blob));
    void made.then(setUrl);
    return () => void made.then((old) => old && URL.revokeObjectURL(old));
  }, [uploader, id, mediaType]);
  return (
    <span className="upload-thumbnail">
      {url ? (
        <img src={url} alt="" onError={() => setUrl(undefined)} />
      ) : (
        <Icon name={mediaType === PDF ? "file" : "picture"} />
      )}
    </span>
  );
}
