import type { JoinedMachine } from "../../../protocol/joined-machine.ts";
import { formatAge } from "../lib/format.ts";

export const STATE_WORDS: Record<JoinedMachine["state"], string> = {
  connecting: "Connecting",
  online: "Online",
  offline: "Offline",
  revoked: "Access revoked",
  incompatible: "Other version",
};

export function lastSeenWords({ lastSeen }: JoinedMachine): string | undefined {
  if (lastSeen === undefined) return undefined;
  const age = formatAge(lastSeen, Date.now());
  return `last seen ${age.replace(/^\d+[mhd]$/, "$& ago").replace(/^now$/, "just now")}`;
}
