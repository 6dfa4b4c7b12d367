import fs from "node:fs";
import { CodeTapError } from "../../protocol/errors.ts";
import { backupLine } from "./backups.ts";
import type { Backups } from "./backups.ts";
import { Draft } from "./draft.ts";
import { restoreLine, trimLine } from "./edits.ts";
import { linesOf } from "./lines.ts";
import type { Conversation } from "./survey.ts";

export interface Rewrite {
  conversation: Conversation;
  backups: Backups;
  /** The trim to make, or to undo. */
  number: number;
  /** Throws if a process holds the conversation. It is asked at the last moment. */
  checkFree: () => Promise<void>;
}

/** Safe to run again after a crash. The backup is on the disk before the file is replaced. */
export async function trimFiles(rewrite: Rewrite, callIds: Set<string>): Promise<void> {
  const { conversation, backups, number, checkFree } = rewrite;
  for (const { path } of conversation.own) {
    const backup = await backups.create(number);
    const saved = new Set<string>();
    const edit = async (original: Buffer): Promise<Buffer> => {
      const { line, pieces } = trimLine(conversation.format, original, callIds);
      for (const piece of pieces) {
        if (!saved.has(piece.key)) await backup.write(backupLine(piece));
        saved.add(piece.key);
      }
      return line;
    };
    try {
      await replaceFile(conversation, path, edit, async (checkUnchanged) => {
        await backup.finish();
        await checkFree();
        checkUnchanged();
        await backup.publish();
      });
    } finally {
      await backup.close();
    }
  }
}

/** Safe to run again after a crash. Whatever was added to the files since the trim stays. */
export async function undoFiles({ conversation, backups, number, checkFree }: Rewrite): Promise<void> {
  const { keys: missing, find } = await backups.open(number);
  const edit = (trimmed: Buffer): Buffer => {
    const { line, restored } = restoreLine(conversation.format, trimmed, find);
    for (const key of restored) missing.delete(key);
    return line;
  };
  for (const { path } of conversation.own) await replaceFile(conversation, path, edit, checkFree);
  backups.retire(number, missing.size === 0);
}

/** `edit` gives back the very line that it got if it has no change for it. */
async function replaceFile(
  { format }: Conversation,
  link: string,
  edit: (line: Buffer) => Promise<Buffer> | Buffer,
  beforeRename: (checkUnchanged: () => void) => Promise<void>,
): Promise<void> {
  const path = fs.realpathSync.native(link);
  const before = fs.statSync(path);
  const checkUnchanged = (): void => {
    const now = fs.statSync(path);
    if (now.ino === before.ino && now.size === before.size && now.mtimeMs === before.mtimeMs) return;
    throw new CodeTapError("open_elsewhere", `Another program wrote to ${path} meanwhile. Quit it, and try again.`);
  };
  const draft = await Draft.open(path);
  try {
    let changed = false;
    for await (const line of linesOf(path)) {
      const edited = await edit(line);
      changed ||= edited !== line;
      await draft.write(edited);
    }
    if (!changed) return;
    await draft.finish(before);
    await beforeRename(checkUnchanged);
    checkUnchanged();
    format.commit?.(draft.path);
    await draft.publish();
  } finally {
    await draft.close();
  }
}
