import type { Api } from "../api/api.ts";

/** Marks a session as read after a command has shown it. A failure, as on a full disk, must not fail that command. */
export async function noteShown(api: Api, sessionId: string, upTo?: number): Promise<void> {
  await api.markRead(sessionId, upTo).catch(() => undefined);
}
