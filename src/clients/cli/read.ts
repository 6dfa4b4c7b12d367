import type { Api } from "../api/api.ts";

/** After a command has shown a session. It has done its job, so it does not fail for this, as on a full disk. */
export async function noteShown(api: Api, sessionId: string, upTo?: number): Promise<void> {
  await api.markRead(sessionId, upTo).catch(() => undefined);
}
