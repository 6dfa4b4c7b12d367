import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { appendToDraft, sessionDraft } from "../../lib/draft.ts";
import { splitPath } from "../../lib/paths.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath } from "../../lib/routes.ts";
import type { Picked } from "./line-view.tsx";
import { lineRange, quoteLines } from "./lines.ts";

interface Props {
  session: Pick<Session, "sessionId" | "cwd">;
  root: string;
  picked: Picked;
  onCancel: () => void;
}

export function QuoteBar({ session: { sessionId, cwd }, root, picked: { path, lines }, onCancel }: Props): ReactNode {
  function quote(): void {
    // An agent in a subfolder would look for a path from the root in the wrong place.
    const full = `${root}/${path}`;
    const named = full.startsWith(`${cwd}/`) ? full.slice(cwd.length + 1) : full;
    appendToDraft(sessionDraft(sessionId), quoteLines(named, lines));
    navigate(chatPath(sessionId));
  }

  return (
    <div className="bottom-bar changes-bar">
      <p className="row-text" aria-live="polite">
        <span className="clip">
          {splitPath(path).name}:{lineRange(lines)}
        </span>
        <span className="row-detail clip">Tap to add lines</span>
      </p>
      <button type="button" className="button" onClick={onCancel}>
        Cancel
      </button>
      <button type="button" className="button primary" onClick={quote}>
        Quote
      </button>
    </div>
  );
}
