import { readStored, useStored, writeStored } from "./stored.ts";

/** Text that survives a reload. */
export function useDraft(name: string): [string, (text: string) => void] {
  return useStored(`draft.${name}`);
}

export function hasDraft(name: string): boolean {
  return readStored(`draft.${name}`) !== "";
}

/** A draft that was changed while this text was on its way stays. */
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
