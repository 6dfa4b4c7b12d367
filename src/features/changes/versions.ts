// A version stands for one file's change, so that a commit can be refused if it is not the change that was shown.
import { hash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { ChangedFile, CommitBody } from "../../protocol/changes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { MOST_TEXT } from "./files.ts";
import type { Repository } from "./repository.ts";
import { DIFF_INDEX, startingPoint } from "./status.ts";

const MOST_NAMED = 3;
/** Files are read synchronously, which takes a fraction of the time. Requests are answered this often meanwhile. */
const SLICE_MS = 10;

/** `files` are changes since the last commit. A version covers both sides: what is committed, and what is on disk. */
export async function withVersions(repository: Repository, files: ChangedFile[]): Promise<ChangedFile[]> {
  if (files.length === 0) return [];
  const committed = await committedSides(repository);
  const versioned: ChangedFile[] = [];
  let pausedAt = performance.now();
  for (const file of files) {
    if (performance.now() - pausedAt > SLICE_MS) pausedAt = await setImmediate().then(() => performance.now());
    const { path, from = path, status } = file;
    const onDisk = status === "deleted" ? "" : await describe(repository, path).catch(() => "unreadable");
    versioned.push({ ...file, version: digest([from, committed.get(from), onDisk].join("\0")) });
  }
  return versioned;
}

export async function refuseIfUnseen(
  repository: Repository,
  files: ChangedFile[],
  seen: NonNullable<CommitBody["seen"]>,
): Promise<void> {
  const versions = new Map(seen.map(({ path, version }) => [path, version]));
  const unseen = (await withVersions(repository, files)).filter(({ path, version }) => versions.get(path) !== version);
  if (unseen.length === 0) return;
  const names = unseen.slice(0, MOST_NAMED).map(({ path }) => `"${path}"`);
  const more = unseen.length > MOST_NAMED ? ` and ${unseen.length - MOST_NAMED} more` : "";
  throw new CodeTapError(
    "conflict",
    `Nothing was committed: ${names.join(", ")}${more} changed after you looked. Read the new diff, and commit again.`,
  );
}

/** The mode and id that each changed path has in the last commit. A new file has none, staged or not. */
async function committedSides(repository: Repository): Promise<Map<string, string>> {
  const start = await startingPoint(repository, undefined);
  const raw = await repository.look([...DIFF_INDEX, "--no-renames", "--diff-filter=a", "--raw", "-z", start, "--"]);
  return committedSidesIn(raw);
}

/** By path, from the output of `diff-index --raw --no-renames -z`. */
export function committedSidesIn(raw: string): Map<string, string> {
  const entries = raw.matchAll(/:(\d+) \d+ (\w+) [^\0]*\0([^\0]*)\0/g);
  return new Map([...entries].map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
}

async function describe(repository: Repository, path: string): Promise<string> {
  const full = join(repository.root, path);
  const stats = fs.lstatSync(full);
  if (stats.isSymbolicLink()) return `link ${fs.readlinkSync(full)}`;
  if (stats.isDirectory()) return `commit ${(await repository.tryLook(["-C", full, "rev-parse", "HEAD"])).stdout}`;
  const isExecutable = (stats.mode & fs.constants.S_IXUSR) !== 0;
  // A large file is not read at every look. Any write to it changes its time.
  const isRead = stats.isFile() && stats.size <= MOST_TEXT;
  return `${isExecutable} ${isRead ? digest(readWithoutWaiting(full)) : `${stats.size} ${stats.ctimeMs}`}`;
}

/** A named pipe may have taken the file's place by now. */
function readWithoutWaiting(path: string): Buffer {
  const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW);
  try {
    return fs.readFileSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

function digest(content: string | Buffer): string {
  return hash("sha256", content).slice(0, 32);
}
