import { useState } from "react";
import { readStored, useStored, writeStored } from "./stored.ts";

/** Text that survives a reload. */
export function useDraft(name: string): [string, (text: string) => void] {
  return useStored(`draft.${name}`);
}

export function hasDraft(name: string): boolean {
  return readStored(`draft.${name}`) !== "";
}

/** Clears the draft, unless the user has changed it since `sent` was sent. */
export function clearDraft(name: string, sent: string): void {
  if (readStored(`draft.${name}`) === sent) writeStored(`draft.${name}`, "");
}

export function sessionDraft(sessionId: string): string {
  return `session.${sessionId}`;
}

export function appendToDraft(name: string, text: string): void {
  writeStored(`draft.${name}`, joinParagraphs(readStored(`draft.${name}`), text));
}

export function joinParagraphs(before: string, after: string): string {
  return before.trim() ? `${before.trimEnd()}\n\n${after}` : after;
}

/** A field that starts with a given text. Once the user has edited it, it is a draft that survives a reload. */
export function useEditedDraft(name: string, initial: string): [string, (text: string) => void] {
  const [draft, setDraft] = useDraft(name);
  const [text, setText] = useState(draft || initial);
  function edit(value: string): void {
    setText(value);
    setDraft(value);
  }
  return [text, edit];
}
