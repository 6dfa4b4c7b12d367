import type { JoinedMachine } from "../../../protocol/joined-machine.ts";
import { formatAgo } from "../lib/format.ts";

export const STATE_WORDS: Record<JoinedMachine["state"], string> = {
  connecting: "Connecting",
  online: "Online",
  offline: "Offline",
  revoked: "Access revoked",
  incompatible: "Other version",
};

export function lastSeenWords({ lastSeen }: JoinedMachine): string | undefined {
  return lastSeen === undefined ? undefined : `last seen ${formatAgo(lastSeen, Date.now())}`;
}
