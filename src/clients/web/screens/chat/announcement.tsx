import type { ReactNode } from "react";
import type { Session, Started } from "../../../../protocol/session.ts";
import { useStored, writeStored } from "../../lib/stored.ts";
import { Sentence } from "../../ui/sentence.tsx";

/** The daemon sends an announcement only once, so it is stored until the user has read it. */
export function announce({ sessionId, announcement }: Started): void {
  if (announcement) writeStored(`announcement.${sessionId}`, announcement);
}

/** A session's warning shows on every device, until it has been read there. */
export function Announcement({ session: { sessionId, warning } }: { session: Session }): ReactNode {
  const [announcement, setAnnouncement] = useStored(`announcement.${sessionId}`);
  const [readWarning, setReadWarning] = useStored(`warning.${sessionId}`);
  const text = announcement || (warning === readWarning ? undefined : warning);
  if (!text) return null;

  function dismiss(): void {
    if (warning && text?.includes(warning)) setReadWarning(warning);
    setAnnouncement("");
  }

  return (
    <div className="announcement" role="note">
      <p className="verbatim">
        <Sentence text={text} />
      </p>
      <button type="button" className="button quiet" onClick={dismiss}>
        Got it
      </button>
    </div>
  );
}
