import type { ForkBody } from "../../../protocol/fork.ts";
import type { Api } from "../../api/api.ts";
import { navigate } from "../lib/router.ts";
import { chatPath } from "../lib/routes.ts";
import { storageSlot } from "../lib/storage.ts";
import { announce } from "../screens/chat/announcement.tsx";
import { sendOnce } from "../lib/send-once.ts";

/** Opens the fork's chat once its agent has started. */
export async function startFork(api: Api, sessionId: string, body: ForkBody): Promise<void> {
  const started = await sendOnce((own) => api.forks.start(sessionId, own), body, storageSlot(`fork.${sessionId}`));
  announce(started);
  navigate(chatPath(started.sessionId));
}
