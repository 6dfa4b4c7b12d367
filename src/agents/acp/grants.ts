// "Allow for this session". The agent's own "always" does not say what it covers, and may be saved in the user's settings.
// So CodeTap keeps the grant, and allows each later call that it covers once.
import { isAbsolute } from "node:path";
import type { ToolCallUpdate } from "@agentclientprotocol/sdk";
import { isRecord, stringField } from "../conversation/lenient.ts";

export interface Scope {
  covers: string;
  /** Exactly the calls that the grant covers have this key. */
  key: string;
}

/**
 * Undefined if the call cannot surely be told apart from others. A title is not enough, since it only describes the
 * call.
 */
export function scopeOf({ kind, name, rawInput, content, locations }: ToolCallUpdate): Scope | undefined {
  const named = [...(content?.filter((part) => part.type === "diff") ?? []), ...(locations ?? [])];
  const paths = [...new Set(named.map(({ path }) => path))].toSorted();
  if (kind === "execute" && isRecord(rawInput) && stringField(rawInput, "command", "cmd")) {
    // The model words its description anew each time. Any other argument, such as a folder, may change what runs.
    const input = { ...rawInput, description: undefined };
    return { covers: "this same command", key: JSON.stringify([kind, name, input, paths]) };
  }
  if (kind !== "edit" || paths.length !== 1 || !paths.every((path) => isAbsolute(path))) return undefined;
  return { covers: "any edit of this file", key: JSON.stringify([kind, paths]) };
}
