// A checkpoint is a tree in a git store of our own. A restore stores both states before it touches a file.
import type { CoreApi, SessionRecord } from "../../core/api.ts";
import { Alarm, Locks, Serial } from "../../platform/async.ts";
import { isFolder, listFolder } from "../../platform/files.ts";
import { CodeTapError, messageOf } from "../../protocol/errors.ts";
import type { Turn } from "../../protocol/turn.ts";
import { type Writes, writesOf } from "../changes/authorship.ts";
import { compare } from "./git/compare.ts";
import { pruneStore } from "./git/pruning.ts";
import type { Snapshot } from "./git/recorder.ts";
import { turnsWithInherited } from "./lineage.ts";
import { Sites } from "./sites.ts";
import { CheckpointTable, RestoreTable } from "./table.ts";
import type { Checkpoint, Site } from "./table.ts";

/** A snapshot that is being taken, or was a moment ago. Neither promise rejects. */
interface Shot {
  /** Resolves once the files have been read, so that the agent may write again. */
  read: Promise<void>;
  result: Promise<Site & { snapshot?: Snapshot; problem?: string }>;
  readAt?: number;
  /** This is the folder's first snapshot, which goes on for seconds after `read`. Another would have to wait for it. */
  hasMore?: boolean;
}

/** A snapshot that is older than this when a turn begins is not that turn's. */
const FRESH_MS = 2000;

/** Records the files of a session's folder at the start and the end of each turn. */
export class Checkpoints {
  readonly sites: Sites;
  readonly table: CheckpointTable;
  readonly #core: CoreApi;
  /** By session: the snapshot for the turn that comes next. */
  readonly #ready = new Map<string, Shot>();
  /** By session: the turn that runs. */
  readonly #running = new Map<string, { turnId: string; site: Promise<Site> }>();
  /** By session: the turn whose start an earlier daemon was recording when it died. */
  readonly #unbegun = new Map<string, string>();
  /** A session's checkpoints are stored in the order of its turns. */
  readonly #order = new Locks();
  readonly #since: number;
  /** The stores that have grown or lost checkpoints since they were last packed. */
  readonly #untidy = new Set<string>();
  readonly #pruning = new Serial();
  #isStopped = false;

  constructor(core: CoreApi) {
    this.#core = core;
    this.#since = core.clock.now();
    this.sites = new Sites(core);
    this.table = new CheckpointTable(core.db);
    for (const { sessionId, turnId, root, store } of this.table.open())
      this.#running.set(sessionId, { turnId, site: Promise.resolve({ root, store }) });
    for (const { sessionId, turnId } of this.table.unbegun()) this.#unbegun.set(sessionId, turnId);
    core.turns.prepareWith((record, patienceMs) => this.#prepare(record, patienceMs));
    core.hub.subscribe((change) => change.type === "turn" && this.#heard(change.sessionId, change.turn));
  }

  /** Records the starts and ends that an earlier daemon had heard of, but not recorded. */
  start(): void {
    const open = [...this.#running].map(([sessionId, { turnId }]) => [sessionId, turnId] as const);
    for (const [sessionId, turnId] of [...open, ...this.#unbegun]) {
      const turn = this.#core.turns.find(sessionId, turnId);
      if (turn) this.#heard(sessionId, turn);
      else this.#running.delete(sessionId);
    }
  }

  stop(): void {
    this.#isStopped = true;
  }

  /** Resolves once all that is known of the session's turns is stored. */
  settled(sessionId: string): Promise<void> {
    return this.#order.withLock(sessionId, () => undefined);
  }

  /**
   * Finds a turn by its id, the start of its id or its number, and gives it with all later turns. The default is the
   * last.
   */
  turnsFrom(sessionId: string, name = "last"): [Turn, ...Turn[]] {
    const turns = this.#core.turns.of(sessionId);
    const isNumber = /^\d{1,5}$/.test(name);
    const matches = turns.flatMap(({ id }, index) =>
      (name === "last" ? index === turns.length - 1 : isNumber ? index + 1 === Number(name) : id.startsWith(name))
        ? index
        : [],
    );
    const [first, ...later] = matches.length === 1 ? turns.slice(matches[0]) : [];
    if (first) return [first, ...later];
    if (turns.length === 0)
      throw new CodeTapError("not_found", "CodeTap has seen no turn of this session, so it has no checkpoint.");
    const fault = matches.length === 0 ? "is not a turn" : "starts the id of more than one turn";
    throw new CodeTapError("not_found", `"${name}" ${fault} of this session. \`codetap turns\` lists them.`);
  }

  /** Like `turnsFrom`, but an id may also name a turn that the session has inherited as a fork. */
  turnsToRestore(sessionId: string, name?: string): [Turn, ...Turn[]] {
    const all = turnsWithInherited(this.#core, sessionId);
    const index = all.findIndex(({ id }) => id === name);
    const [first, ...later] = index < 0 ? [] : all.slice(index);
    return first ? [first, ...later] : this.turnsFrom(sessionId, name);
  }

  /** The folder in which a restore of these turns writes. A fork has its files in its own. */
  async siteOf(sessionId: string, turns: [Turn, ...Turn[]]): Promise<Site> {
    const first = this.of(turns[0]);
    const isOwn = first.sessionId === sessionId;
    const { root, store } = isOwn ? first : await this.sites.of(this.#core.records.get(sessionId).cwd);
    const elsewhere = turns
      .map(({ id }) => this.table.find(id))
      .find((one) => one?.before && (one.sessionId === sessionId ? one.root !== root : one.store !== store));
    if (!elsewhere) return { root, store };
    const [from, to] = elsewhere.sessionId === sessionId ? [root, elsewhere.root] : [elsewhere.root, root];
    throw new CodeTapError("conflict", `The session has since moved from ${from} to ${to}. Choose a later turn.`);
  }

  /** The writes of the turns that have a checkpoint, by the turn's id. */
  async writesOf(turns: Turn[]): Promise<Map<string, Writes>> {
    const runners = turns.map(({ id }) => this.table.find(id)?.sessionId);
    const all: Writes[] = [];
    for (const runner of new Set(runners)) {
      const own = turns.filter((_, index) => runners[index] === runner);
      if (runner !== undefined) all.push(...(await writesOf(this.#core, runner, own)));
    }
    return new Map(all.map((writes) => [writes.turn.id, writes]));
  }

  /** It throws, with the reason, if the turn's start was not recorded. */
  of({ id, startedAt }: Turn): Checkpoint & { before: Snapshot } {
    const { enabled, keepDays } = this.#core.config.checkpoints;
    const checkpoint = this.table.find(id);
    if (checkpoint?.before) return { ...checkpoint, before: checkpoint.before };
    const isOld = startedAt < this.#keptSince;
    const why = isOld
      ? `Checkpoints are kept for ${keepDays} days.`
      : enabled
        ? ""
        : "The config turns checkpoints off.";
    throw new CodeTapError("not_found", `This turn's files were not recorded. ${checkpoint?.problem ?? why}`.trim());
  }

  /** The files as they are now. */
  async now(site: Site): Promise<Snapshot> {
    return (await this.sites.recorder(site)).take().snapshot;
  }

  /** Deletes old checkpoints. Calls go one at a time, since git refuses a second `gc`. */
  prune(): Promise<void> {
    return this.#pruning.run(() => this.#prune());
  }

  async #prune(): Promise<void> {
    const restores = new RestoreTable(this.#core.db);
    const since = this.#keptSince;
    for (const name of [...this.table.forgetBefore(since), ...restores.forgetBefore(since)]) this.#untidy.add(name);
    for (const name of listFolder(this.sites.folder)) {
      if (this.#isStopped) return;
      const trees = [
        ...this.table.inStore(name).flatMap(({ before, after }) => [before?.tree, after?.tree]),
        ...restores.inStore(name).flatMap(({ from, to }) => [from, to]),
      ].filter((tree) => tree !== undefined);
      if (!this.#untidy.delete(name) && trees.length > 0) continue;
      await pruneStore(await this.sites.store({ store: name }), trees, since).catch((error: unknown) =>
        this.#core.log.warn({ err: error, store: name }, "Could not prune checkpoints"),
      );
    }
  }

  get #keptSince(): number {
    return this.#core.clock.now() - this.#core.config.checkpoints.keepDays * 24 * 3600_000;
  }

  #isRecorded({ reviewOf }: SessionRecord): boolean {
    return this.#core.config.checkpoints.enabled && !reviewOf && !this.#isStopped;
  }

  /**
   * Takes the snapshot for the next turn. With no `patienceMs` no prompt waits, and it only makes the first real one
   * quick.
   */
  #prepare(record: SessionRecord, patienceMs?: number): Promise<void> | undefined {
    if (!this.#isRecorded(record) || this.#running.has(record.id)) return undefined;
    const earlier = this.#ready.get(record.id);
    const isUnderWay = earlier !== undefined && (earlier.readAt === undefined || earlier.hasMore);
    if (earlier?.hasMore) earlier.readAt = this.#core.clock.now();
    const asOf = patienceMs === undefined ? undefined : Date.now() + patienceMs;
    const shot = isUnderWay ? earlier : this.#shoot(this.sites.of(record.cwd), asOf);
    this.#ready.set(record.id, shot);
    if (!patienceMs) return undefined;
    return new Promise<void>((resolve) => {
      const limit = new Alarm(resolve, this.#core.clock);
      limit.set(patienceMs);
      void shot.read.then(() => (limit.stop(), resolve()));
    });
  }

  #heard(sessionId: string, turn: Turn): void {
    const record = this.#core.records.table.find(sessionId);
    if (!record || !this.#isRecorded(record)) return;
    if (this.#unbegun.get(sessionId) === turn.id && this.#unbegun.delete(sessionId)) this.#begin(record, turn);
    const isOpen = this.#running.get(sessionId)?.turnId === turn.id;
    if (turn.outcome === "running" && !isOpen) this.#begin(record, turn);
    if (turn.outcome !== "running" && isOpen) this.#end(sessionId, turn);
  }

  #begin({ id: sessionId, cwd }: SessionRecord, { id: turnId, startedAt }: Turn): void {
    const ready = this.#ready.get(sessionId);
    const isFresh = ready !== undefined && startedAt - (ready.readAt ?? Infinity) < FRESH_MS;
    const shot = isFresh ? ready : this.#shoot(this.sites.of(cwd), this.#realTime(startedAt));
    this.#ready.delete(sessionId);
    this.#running.set(sessionId, { turnId, site: shot.result });
    this.#inOrder(sessionId, async () => {
      const { root, store, snapshot, problem } = await shot.result;
      const isLate = startedAt < this.#since || (isFresh && (shot.readAt ?? 0) - startedAt > FRESH_MS);
      const before = snapshot && isLate ? { ...snapshot, isLate: true } : snapshot;
      if (!this.#isStopped) this.table.save({ turnId, sessionId, root, store, startedAt, before, problem });
    });
  }

  #end(sessionId: string, { id: turnId, endedAt = 0 }: Turn): void {
    const site = this.#running.get(sessionId)?.site;
    if (!site) return;
    const wasUnseen = endedAt < this.#since;
    const shot = this.#shoot(site, wasUnseen ? this.#realTime(endedAt) : undefined);
    this.#running.delete(sessionId);
    // A turn that follows at once begins where this one ended.
    if (!wasUnseen) this.#ready.set(sessionId, shot);
    this.#inOrder(sessionId, async () => {
      const { snapshot, problem } = await shot.result;
      const begun = this.#isStopped ? undefined : this.table.find(turnId);
      if (!begun) return;
      const after = snapshot && wasUnseen ? { ...snapshot, isLate: true } : snapshot;
      this.table.save({ ...begun, after, problem: begun.problem ?? problem });
      this.#untidy.add(begun.store);
      if (!begun.before || !after) return;
      const { files, leftOut } = await compare(await this.sites.store(begun), begun.before.tree, after.tree);
      const sum = (key: "added" | "removed"): number => files.reduce((lines, file) => lines + (file[key] ?? 0), 0);
      const size = { files: files.length + leftOut.length, added: sum("added"), removed: sum("removed") };
      if (!this.#isStopped) this.#core.catalog.noteChanges(turnId, size);
    });
  }

  #shoot(where: Promise<Site>, asOf?: number): Shot {
    const taking = where.then(async (site) => (await this.sites.recorder(site)).take(asOf));
    const shot: Shot = {
      read: taking.then(({ read }) => read).then(markRead, () => markRead(false)),
      result: where
        .catch(() => ({ root: "", store: "" }))
        .then(async ({ root, store }) => {
          try {
            return { root, store, snapshot: await (await taking).snapshot };
          } catch (error) {
            if (isFolder(root)) this.#core.log.warn({ err: error, root }, "Could not take a checkpoint");
            return { root, store, problem: messageOf(error) };
          } finally {
            shot.hasMore = false;
          }
        }),
    };
    const { clock } = this.#core;
    function markRead(hasMore: boolean): void {
      shot.readAt = clock.now();
      shot.hasMore ??= hasMore;
    }
    return shot;
  }

  #inOrder(sessionId: string, work: () => Promise<void>): void {
    this.#order.withLock(sessionId, work).catch((error: unknown) => {
      if (!this.#isStopped) this.#core.log.warn({ err: error, sessionId }, "Could not store a checkpoint");
    });
  }

  /** Files are dated by the machine's clock, which in a test is not the core's. */
  #realTime(time: number): number {
    return Date.now() - (this.#core.clock.now() - time);
  }
}
