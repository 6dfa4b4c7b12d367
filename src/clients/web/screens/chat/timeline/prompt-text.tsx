import type { ReactNode } from "react";
import type { TextItem } from "../../../../../protocol/item.ts";
import { notedFiles, withoutUploads } from "../../../../../protocol/upload-rules.ts";
import { splitPath } from "../../../lib/paths.ts";
import { Icon } from "../../../ui/icon.tsx";

/** A prompt as the user wrote it: a file shows as its name, and a picture that is shown needs no mark. */
export function PromptText({ item: { text, images } }: { item: TextItem }): ReactNode {
  const files = notedFiles(text);
  if (files.length === 0 && !images) return text;
  return (
    <>
      {files.map((path) => (
        <span key={path} className="prompt-file">
          <Icon name={/\.(pdf|txt)$/.test(path) ? "file" : "picture"} size={16} />
          {splitPath(path).name.replace(/\.txt$/, "")}
        </span>
      ))}
      {withoutUploads(text)}
    </>
  );
}
