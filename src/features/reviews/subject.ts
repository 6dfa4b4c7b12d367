import type { CoreApi } from "../../core/api.ts";
import type { ChangedFile } from "../../protocol/changes.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Item } from "../../protocol/item.ts";
import { withoutUploads } from "../../protocol/upload-rules.ts";
import type { WorkFolder } from "../changes/work-folder.ts";

/** What is sent to a reviewer. */
export interface Subject {
  kind: "reply" | "diff";
  text: string;
  /** What its author was asked to do. */
  asked?: string;
}

const PAGE = 200;
/** In characters, and more than any model takes in. */
const LONGEST_DIFF = 2 * 2 ** 20;
const OR_A_REPLY = "Review a reply instead: in the chat, or with --reply.";
const FILES_AT_ONCE = 8;

/** With no `itemId`, the newest reply. */
export async function readReply(
  catalog: Pick<CoreApi["catalog"], "items">,
  sessionId: string,
  itemId: string | undefined,
): Promise<Subject & { itemId: string }> {
  let reply: Item | undefined;
  let asked: string | undefined;
  for await (const item of newestFirst(catalog, sessionId)) {
    if (reply && item.kind === "user") asked = withoutUploads(item.text);
    if (asked !== undefined) break;
    if (itemId === undefined ? item.kind === "assistant" && !item.provisional : item.id === itemId) reply ??= item;
  }
  if (reply?.provisional) throw new CodeTapError("conflict", "That reply is still being written. Wait for its end.");
  if (reply?.kind === "assistant") return { kind: "reply", text: reply.text, asked, itemId: reply.id };
  throw new CodeTapError(
    "not_found",
    itemId === undefined
      ? "That session has no reply to review yet. Wait for one."
      : `That session has no reply "${itemId}". \`codetap show ID --json\` lists its items.`,
  );
}

/** The diff of all changes, new files included. With `base`, it also has what was committed since that branch. */
export async function readWholeDiff(
  folder: WorkFolder,
  base: string | undefined,
  leftOut: string[] = [],
): Promise<string> {
  const { isRepository, root, ...all } = await folder.changes(base);
  // What a task's set-up made is no work to review, and may be a secret.
  const files = all.files.filter(({ path }) => !leftOut.includes(path));
  const total = all.total - (all.files.length - files.length);
  if (!isRepository)
    throw new CodeTapError("unsupported", `${root} is not in a git repository, so it has no diff. ${OR_A_REPLY}`);
  if (total === 0) {
    const other = base === undefined ? "To review commits, name the branch or commit to compare with." : OR_A_REPLY;
    throw new CodeTapError("conflict", `There are no changes to review. ${other}`);
  }
  const parts: string[] = [];
  for (let length = 0; parts.length < files.length && length < LONGEST_DIFF;) {
    const some = files.slice(parts.length, parts.length + FILES_AT_ONCE);
    const patches = await Promise.all(some.map((file) => patchOf(folder, file, base)));
    parts.push(...patches);
    length += patches.join("").length;
  }
  const left = total - parts.length;
  return [...parts, ...(left > 0 ? [`# The diff is too long: ${left} more changed files are left out.`] : [])].join(
    "\n",
  );
}

async function patchOf(folder: WorkFolder, { path, from, status }: ChangedFile, base?: string): Promise<string> {
  // The agent may delete a file between the list and its diff.
  const { hunks, note } = await folder
    .diff({ path, from, base })
    .catch((error: unknown) => ({ hunks: "", note: messageOf(error) }));
  const isNew = status === "added" || status === "untracked";
  return [
    `--- ${isNew ? "/dev/null" : `a/${from ?? path}`}`,
    `+++ ${status === "deleted" ? "/dev/null" : `b/${path}`}`,
    ...(hunks ? [hunks] : []),
    ...(note ? [`# ${note}`] : []),
  ].join("\n");
}

async function* newestFirst(catalog: Pick<CoreApi["catalog"], "items">, sessionId: string): AsyncIterable<Item> {
  for (let before: string | null | undefined; before !== null;) {
    const page = await catalog.items(sessionId, { limit: PAGE, before });
    yield* page.items.toReversed();
    before = page.before;
  }
}
