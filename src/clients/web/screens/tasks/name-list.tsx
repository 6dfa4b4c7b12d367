import type { ReactNode } from "react";
import { useState } from "react";
import { revealControls } from "../../../../protocol/text.ts";

const SHOWN_AT_FIRST = 12;

/** Files or commits, of which there may be thousands. */
export function NameList({ names }: { names: string[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? names : names.slice(0, SHOWN_AT_FIRST);
  if (names.length === 0) return null;
  return (
    <ul className="task-names">
      {shown.map((name) => (
        <li key={name} className="verbatim">
          <code>{revealControls(name)}</code>
        </li>
      ))}
      {names.length > shown.length && (
        <li>
          <button type="button" className="button quiet" onClick={() => setShowsAll(true)}>
            Show {names.length - shown.length} more
          </button>
        </li>
      )}
    </ul>
  );
}
