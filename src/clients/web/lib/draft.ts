import { useState } from "react";
import { storageSlot } from "./storage.ts";

/** Text that survives a reload. `name` must not change while the component lives. */
export function useDraft(name: string): [string, (text: string) => void] {
  const slot = storageSlot(`draft.${name}`);
  const [draft, setDraft] = useState(() => slot.read() ?? "");
  function change(text: string): void {
    setDraft(text);
    slot.write(text || null);
  }
  return [draft, change];
}

export function sessionDraft(sessionId: string): string {
  return `session.${sessionId}`;
}

/** For a draft that is not on screen. */
export function appendToDraft(name: string, text: string): void {
  const slot = storageSlot(`draft.${name}`);
  slot.write(joinParagraphs(slot.read() ?? "", text));
}

export function joinParagraphs(before: string, after: string): string {
  return before.trim() ? `${before.trimEnd()}\n\n${after}` : after;
}
