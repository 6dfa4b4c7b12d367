import type { Adapter } from "../../agents/adapter.ts";
import { historyOf } from "../../agents/conversation/journal.ts";
import type { Home } from "../../platform/home.ts";
import type { SessionRecord } from "../store/session-record.ts";
import { isThere, KeptCopy } from "./kept-copy.ts";

/** An agent resumes only from its own folder, so what it has deleted of a kept conversation goes back there first. */
export async function putBackKept(home: Home, adapter: Adapter, record: SessionRecord): Promise<void> {
  const copy = KeptCopy.of(home, record);
  const [kept, path] = [copy.path, record.conversationPath];
  const saved = historyOf(adapter).files?.saved;
  if (!kept || !path || !saved) return;
  const isOwn = path !== kept && isThere(path);
  const present = isOwn ? [path, ...(await saved.companions(path, record.conversationId ?? ""))] : [];
  copy.putBack(copy.lost(present), { asNew: true });
  if (!isOwn) Object.assign(record, { conversationPath: copy.originalOf(kept), isOnlyCopy: undefined });
}
