import type { ReactNode } from "react";
import type { Session, Started } from "../../../../protocol/session.ts";
import { storageSlot } from "../../lib/storage.ts";
import type { Slot } from "../../lib/storage.ts";
import { createStore, useStore } from "../../lib/store.ts";
import { Sentence } from "../../ui/sentence.tsx";

const changes = createStore(0);

function slotOf(sessionId: string): Slot {
  return storageSlot(`announcement.${sessionId}`);
}

function keep(sessionId: string, text: string | null): void {
  slotOf(sessionId).write(text);
  changes.set(changes.get() + 1);
}

/** The daemon says it only once, so it is kept until the user has read it. */
export function announce({ sessionId, announcement }: Started): void {
  if (announcement) keep(sessionId, announcement);
}

/** A session's warning shows on every device, until it has been read there. */
export function Announcement({ session: { sessionId, warning } }: { session: Session }): ReactNode {
  useStore(changes);
  const readWarning = storageSlot(`warning.${sessionId}`);
  const text = slotOf(sessionId).read() ?? (warning === readWarning.read() ? undefined : warning);
  if (!text) return null;

  function dismiss(): void {
    if (warning && text?.includes(warning)) readWarning.write(warning);
    keep(sessionId, null);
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
