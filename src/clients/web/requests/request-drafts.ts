import type { OpenRequest } from "../../../protocol/request.ts";
import { readList, writeList } from "../lib/storage.ts";
import type { Slot } from "../lib/storage.ts";
import type { Reply } from "./question-replies.ts";

/** What the user has entered into a request so far. */
export interface RequestDraft {
  replies: Reply[];
  /** A reason, or feedback. */
  text: string;
  /** The option that the text is being written for. */
  explaining?: string;
}

interface Saved extends RequestDraft {
  key: string;
  at: number;
}

const BLANK: RequestDraft = { replies: [], text: "" };
/** A closed page never hears that a request was answered elsewhere, so drafts also expire. */
const KEPT_MS = 7 * 24 * 3600_000;

export function readRequestDraft(slot: Slot, request: OpenRequest): RequestDraft {
  const key = keyOf(request);
  const saved = current(slot).find((draft) => draft.key === key);
  return saved ? { replies: saved.replies, text: saved.text, explaining: saved.explaining } : BLANK;
}

/** Saves the draft, or removes it if there is none. A dialog's draft is never stored, since it may be a sign-in. */
export function saveRequestDraft(slot: Slot, request: OpenRequest, draft?: RequestDraft): void {
  if (request.kind === "dialog") return;
  const key = keyOf(request);
  const others = current(slot).filter((other) => other.key !== key);
  writeList(slot, draft ? [...others, { ...draft, key, at: Date.now() }] : others);
}

function current(slot: Slot): Saved[] {
  return readList<Saved>(slot, ["key", "text"]).filter(
    ({ at, replies }) => Array.isArray(replies) && Date.now() - at < KEPT_MS,
  );
}

/** The key is a hash of the request's content, since its id can change when the daemon restarts. */
function keyOf({ sessionId, kind, title, text, tool, questions }: OpenRequest): string {
  const asked = JSON.stringify([kind, title, text, tool?.summary, tool?.input, questions]);
  let hash = 0;
  for (let index = 0; index < asked.length; index++) hash = (Math.imul(hash, 31) + asked.charCodeAt(index)) | 0;
  return `${sessionId} ${hash}`;
}
