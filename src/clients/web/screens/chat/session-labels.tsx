import { useState } from "react";
import type { ReactNode } from "react";
import type { Session } from "../../../../protocol/session.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { saveFile } from "../../lib/save-file.ts";
import { Callout } from "../../ui/callout.tsx";
import { Form, keepFocus } from "../../ui/form.tsx";
import { DeleteOnlyCopy } from "./only-copy.tsx";

/** Rename, pin, archive and export. */
export function SessionLabels({ session }: { session: Session }): ReactNode {
  const { api } = useConnection();
  const { sessionId, title, pinned, archived, missing } = session;
  const action = useAction();
  const exporting = useAction();
  const [name, setName] = useState<string>();

  async function rename(): Promise<void> {
    // Saving the agent's own title would stop it from following the agent.
    if (name !== title) await api.label(sessionId, { title: name });
    setName(undefined);
  }

  async function exportMarkdown(): Promise<void> {
    saveFile(title, "md", new Blob([await api.export(sessionId)], { type: "text/markdown;charset=utf-8" }));
  }

  return (
    <>
      {name === undefined ? (
        <div className="session-actions">
          <button type="button" className="button" onClick={() => setName(title)}>
            Rename
          </button>
          <button
            type="button"
            className="button"
            onClick={() => action.run(() => api.label(sessionId, { pinned: !pinned }))}
          >
            {pinned ? "Unpin" : "Pin"}
          </button>
          <button
            type="button"
            className="button"
            onClick={() => action.run(() => api.label(sessionId, { archived: !archived }))}
          >
            {archived ? "Unarchive" : "Archive"}
          </button>
          <button
            type="button"
            className="button"
            disabled={exporting.running || missing === "file"}
            onClick={() => exporting.run(exportMarkdown)}
          >
            {exporting.running ? "Exporting…" : "Export Markdown"}
          </button>
          {session.onlyCopy && <DeleteOnlyCopy session={session} />}
        </div>
      ) : (
        <Form className="session-rename" onSubmit={() => action.run(rename)}>
          <input
            className="field"
            aria-label="Title"
            placeholder="Empty for the agent's title"
            enterKeyHint="done"
            maxLength={200}
            autoFocus
            value={name}
            onFocus={(event) => event.target.select()}
            onChange={(event) => setName(event.target.value)}
          />
          <button type="submit" className="button primary" disabled={action.running} onMouseDown={keepFocus}>
            Save
          </button>
        </Form>
      )}
      <Callout>{action.error ?? exporting.error}</Callout>
      {archived && (
        <p className="sheet-note">This session is hidden from Home. Search and the Archived filter still find it.</p>
      )}
    </>
  );
}
