import { useState } from "react";
import type { ReactNode } from "react";
import type { Spec, SpecAttachment } from "../../../../protocol/spec.ts";
import { formatBytes } from "../../../../protocol/text.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { dataUrl } from "../../lib/picture.ts";
import { Icon } from "../../ui/icon.tsx";
import { Sheet } from "../../ui/sheet.tsx";

export function Attachments({ spec }: { spec: Spec }): ReactNode {
  if (spec.attachments.length === 0) return null;
  return (
    <ul className="spec-attachments" aria-label="Attachments">
      {spec.attachments.map((file) => (
        <li key={`${file.name} ${file.size}`}>
          {file.mediaType.startsWith("image/") ? <Picture spec={spec} file={file} /> : <Plain file={file} />}
        </li>
      ))}
    </ul>
  );
}

function Plain({ file: { name, size } }: { file: SpecAttachment }): ReactNode {
  return (
    <span className="spec-attachment">
      <Icon name="file" />
      <span className="clip">{name}</span>
      <span className="row-detail">{formatBytes(size)}</span>
    </span>
  );
}

/** An `img` runs no script of an SVG and fetches nothing for it, and a `data:` address opened by itself is not our origin. */
function Picture({ spec: { root, id }, file }: { spec: Spec; file: SpecAttachment }): ReactNode {
  const { name, size } = file;
  const [enlarged, setEnlarged] = useState(false);
  const { data } = useApiQuery(["attachment", root, id, name, size], (api) => api.specs.attachment(root, id, name));
  if (!data) return <Plain file={file} />;
  const source = dataUrl(data);
  return (
    <>
      <button type="button" className="spec-attachment" aria-expanded={enlarged} onClick={() => setEnlarged(true)}>
        <img src={source} alt={name} decoding="async" />
      </button>
      {enlarged && (
        <Sheet title={name} onClose={() => setEnlarged(false)}>
          <img className="spec-enlarged" src={source} alt={`${name}, enlarged`} />
        </Sheet>
      )}
    </>
  );
}
