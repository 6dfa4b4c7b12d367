import type { CoreApi } from "../../core/api.ts";
import { isFolder } from "../../platform/files.ts";
import { locate } from "../../platform/git.ts";
import type { Changes, ChangesQuery, DiffQuery, FileDiff } from "../../protocol/changes.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { nameFiles } from "../../protocol/restore-text.ts";
import type { Turn } from "../../protocol/turn.ts";
import { readPatchOutput } from "../changes/diff.ts";
import { checkInside, MOST_TEXT } from "../changes/files.ts";
import { gitFailed, literalPath } from "../changes/repository.ts";
import { MOST_FILES } from "../changes/status.ts";
import { notTheAgents } from "./authors.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { compare } from "./git/compare.ts";
import type { Store } from "./git/store.ts";

interface Range {
  store: Store;
  root: string;
  trees: [before: string, after: string];
  notes: string[];
  /** Set for the range of one turn. */
  turn?: Turn;
}

const PATCH = ["diff-tree", "-r", "-M", "--patch", "--ignore-submodules"];
const MOST_PATCH = 20 * MOST_TEXT;
const PATHS_AT_ONCE = 200;
const LATE =
  "CodeTap could not record the files at the right moment, so this may lack some changes, or show some from just before or after the turn.";

/** What one turn changed, or all that has changed since a session began. */
export class CheckpointDiffs {
  readonly #core: CoreApi;
  readonly #checkpoints: Checkpoints;

  constructor(core: CoreApi, checkpoints: Checkpoints) {
    this.#core = core;
    this.#checkpoints = checkpoints;
  }

  async changes(sessionId: string, { turn, patch: wantsPatch }: ChangesQuery): Promise<Changes> {
    const range = await this.#range(sessionId, turn);
    const { store, root, trees, notes } = range;
    const { files, leftOut } = await compare(store, ...trees);
    const writes = range.turn && (await this.#checkpoints.writesOf([range.turn])).get(range.turn.id);
    const paths = files.map(({ path }) => path);
    const byOthers = writes ? notTheAgents(root, paths, writes) : [];
    if (byOthers.length > 0) notes.push(`You or another program changed ${nameFiles(byOthers)} while this turn ran.`);
    const { branch } = locate(root);
    let patch = wantsPatch ? "" : undefined;
    for (let next = 0; patch !== undefined && next < files.length; next += PATHS_AT_ONCE) {
      const some = files.slice(next, next + PATHS_AT_ONCE).flatMap(({ path, from }) => [path, from ?? path]);
      const part = await store.tryGit([...PATCH, ...trees, "--", ...some.map(literalPath)], { maxOutput: MOST_PATCH });
      if (part.code !== 0 && !part.cut) throw gitFailed("git cannot compare these files", part);
      patch += part.stdout;
      if (patch.length > MOST_PATCH)
        throw new CodeTapError("too_large", "This diff is over 20 MB. Look at its files one by one, in the app.");
    }
    return {
      root,
      isRepository: branch !== null,
      branch,
      files: files.slice(0, wantsPatch ? undefined : MOST_FILES),
      total: files.length,
      leftOut: leftOut.slice(0, MOST_FILES),
      largestFileMb: this.#core.config.checkpoints.largestFileMb,
      note: notes.join(" ") || undefined,
      patch,
    };
  }

  async diff(sessionId: string, { turn, path, from = path }: DiffQuery): Promise<FileDiff> {
    const { store, root, trees } = await this.#range(sessionId, turn);
    for (const one of [path, from]) checkInside(root, one);
    const args = [...PATCH, ...trees, "--", literalPath(path), literalPath(from)];
    return (
      readPatchOutput(await store.tryGit(args, { maxOutput: MOST_TEXT })) ?? {
        hunks: "",
        note: "This file has no changes.",
      }
    );
  }

  async #range(sessionId: string, name: string | undefined): Promise<Range> {
    const checkpoints = this.#checkpoints;
    await checkpoints.settled(sessionId);
    if (name === undefined) return this.#sinceStart(sessionId);
    const [turn] = checkpoints.turnsFrom(sessionId, name);
    const checkpoint = checkpoints.of(turn);
    const { root, before, startedAt, endedAt = Infinity, problem } = checkpoint;
    if (problem) throw new CodeTapError("not_found", `The end of this turn was not recorded. ${problem}`);
    const after = checkpoint.after ?? (await checkpoints.now(checkpoint));
    const isShared = checkpoints.table
      .since(root, startedAt)
      .some((other) => other.root === root && other.sessionId !== checkpoint.sessionId && other.startedAt < endedAt);
    const notes = [
      ...(before.isLate || after.isLate ? [LATE] : []),
      ...(isShared ? ["Another session worked in this folder at the same time, and its changes show here too."] : []),
    ];
    return { store: await checkpoints.sites.store(checkpoint), root, trees: [before.tree, after.tree], notes, turn };
  }

  async #sinceStart(sessionId: string): Promise<Range> {
    const checkpoints = this.#checkpoints;
    const turns = checkpoints.turnsFrom(sessionId, "1");
    const newest = turns.findLast(({ id }) => checkpoints.table.find(id)?.before) ?? turns.at(-1) ?? turns[0];
    const site = checkpoints.of(newest);
    const start = turns.findIndex(({ id }) => {
      const { root, store, before } = checkpoints.table.find(id) ?? {};
      return before !== undefined && root === site.root && store === site.store;
    });
    const { before } = checkpoints.of(turns[start] ?? newest);
    // The folder may be gone, as after a task was removed.
    const last = isFolder(site.root) ? undefined : site.after;
    return {
      store: await checkpoints.sites.store(site),
      root: site.root,
      trees: [before.tree, (last ?? (await checkpoints.now(site))).tree],
      notes: [
        ...(start > 0 ? [`This starts at turn ${start + 1}, the first that has a checkpoint of this folder.`] : []),
        ...(last ? ["The folder no longer exists, so this ends with the last turn."] : []),
      ],
    };
  }
}
