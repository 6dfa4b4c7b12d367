import fs from "node:fs";
import { join } from "node:path";
import { listFolder } from "../../platform/files.ts";
import { isForgotten } from "./forgotten.ts";

const LARGEST_STUB = 2 ** 20;

/**
 * A resume can leave a second, empty log under the conversation's id. The next Gemini that starts in the folder takes
 * that for rubbish, and deletes every file with its id, the real one too. So the empty one must go first.
 */
export function removeStubs(chats: string): void {
  const byId = new Map<string, string[]>();
  for (const name of listFolder(chats)) {
    const id = /^session-.*-(\w{8})\.jsonl?$/.exec(name)?.[1];
    if (id) byId.set(id, [...(byId.get(id) ?? []), join(chats, name)]);
  }
  for (const files of byId.values()) {
    const stubs = files.length > 1 ? files.filter(isStub) : [];
    if (stubs.length < files.length) for (const stub of stubs) fs.rmSync(stub, { force: true });
  }
}

function isStub(path: string): boolean {
  try {
    return path.endsWith(".jsonl") && fs.statSync(path).size < LARGEST_STUB && isForgotten(path);
  } catch {
    return false;
  }
}
