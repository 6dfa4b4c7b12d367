import { useState } from "react";
import type { ReactNode } from "react";
import { useApiQuery } from "../../connection/queries.ts";
import { Sheet } from "../../ui/sheet.tsx";

/** Says which of the agents' files are missing from the list, and why. */
export function UnreadableFiles(): ReactNode {
  const files = useApiQuery(["history"], (api) => api.history()).data?.unreadable ?? [];
  const [open, setOpen] = useState(false);
  if (files.length === 0) return null;
  return (
    <>
      <button type="button" className="button quiet" onClick={() => setOpen(true)}>
        {files.length === 1 ? "One file" : "Some files"} could not be read
      </button>
      {open && (
        <Sheet title="Not read" onClose={() => setOpen(false)}>
          <ul className="rows" tabIndex={0}>
            {files.map(({ path, problem }) => (
              <li key={path} className="row">
                <span className="row-text verbatim">
                  {problem}
                  <span className="row-detail">{path}</span>
                </span>
              </li>
            ))}
          </ul>
        </Sheet>
      )}
    </>
  );
}
