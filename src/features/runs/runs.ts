// A run is a live session with no terminal. Its output goes to a file, which a later daemon can read.
import type { CoreApi, RunContext } from "../../core/api.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import type { JsonSchema, RunBody } from "../../protocol/run.ts";
import { EndedTries } from "./ended-tries.ts";
import type { HeadlessTurn } from "./headless-turn.ts";
import { closeOpenedFor } from "./live-turn.ts";
import { failRun, OpenTurns } from "./open-turns.ts";
import { Run } from "./run.ts";
import { SchemaRun, tryIds } from "./schema-run.ts";
import { Memory, Starter } from "./starter.ts";

/** How long the end of a turn that was taken over is kept for its caller. */
const REJOIN_MS = 60_000;

/** The runs that callers have started, and those that were taken over from an earlier daemon. */
export class Runs {
  readonly #core: CoreApi;
  readonly #runs = new Map<string, Run>();
  readonly #turns: OpenTurns;
  readonly #starter: Starter;
  readonly #endedTries: EndedTries;

  /** Make it before the agents of an earlier daemon are taken over. */
  constructor(core: CoreApi) {
    this.#core = core;
    this.#turns = new OpenTurns(core);
    this.#starter = new Starter(core, this.#turns);
    this.#endedTries = new EndedTries(core.home.tries);
    const removeLeftovers = this.#endedTries.leftovers();
    if (removeLeftovers) core.clock.after(REJOIN_MS, () => this.isReleased || removeLeftovers());
    core.lifecycle.driveRunsWith((context) => this.#takeOver(context));
  }

  /** The daemon is stopping, so a connection that closes says nothing about its caller. */
  get isReleased(): boolean {
    return this.#turns.isReleased;
  }

  /** `parentId` is the session whose agent asks, if it is not the user. Any failure is the run's end. */
  start(body: RunBody, parentId?: string): Run {
    const { outbox, clock } = this.#core;
    const run = this.#add(new Run(body.id, parentId), 0);
    const { timeoutSeconds: seconds, schema, rejoin } = body;
    const ids = schema ? tryIds(body.id) : [];
    const takenOver = ids.flatMap((id) => this.#findTry({ id, rejoin }, parentId) ?? []).at(-1);
    const began = (rejoin && outbox.find(rejoin.sessionId, ids[0] ?? body.id)?.createdAt) ?? clock.now();
    const deadline =
      takenOver?.deadline ?? (seconds === undefined ? undefined : { at: began + seconds * 1000, seconds });
    if (deadline) run.limit(deadline, clock);
    run.isReplayed = takenOver !== undefined;
    const work = schema ? this.#withSchema(run, body, schema).carryOut(takenOver) : this.#starter.start(run, body);
    work.catch((error: unknown) => failRun(this.#core, run, error));
    return run;
  }

  find(id: string, parentId?: string): Run | undefined {
    const run = this.#runs.get(id);
    if (!run || !parentId || run.parentId === parentId) return run;
    throw new CodeTapError("forbidden", "An agent can reach only the runs that it started.");
  }

  /** Stops following every turn. The agents go on. */
  release(): void {
    this.#turns.release();
  }

  #withSchema(whole: Run, given: RunBody, schema: JsonSchema): SchemaRun {
    const { outbox, clock } = this.#core;
    void whole.ended.then(() => this.isReleased || this.#endedTries.forget(tryIds(whole.id)));
    return new SchemaRun(whole, given, schema, {
      start: (body, firstTry) => {
        const known = this.#findTry(body, whole.parentId);
        if (known) return known;
        const run = this.#add(new Run(body.id, whole.parentId), 0);
        run.firstTry = firstTry;
        run.leavesOpen = !firstTry;
        this.#saveAtEnd(run);
        if (whole.deadline) run.limit(whole.deadline, clock);
        const isUnsent = firstTry && !outbox.find(firstTry.result.sessionId, run.id);
        this.#starter.start(run, isUnsent ? { ...body, rejoin: undefined } : body).catch((error: unknown) => {
          // The caller then loses its connection, and the next daemon makes the second try.
          if (!(firstTry && this.isReleased)) failRun(this.#core, run, error);
        });
        return run;
      },
      reserve: (sessionId) => this.#turns.reserve(sessionId, whole),
      tidy: async (sessionId) => {
        if (!this.isReleased) await closeOpenedFor(this.#core, sessionId, tryIds(whole.id)[0]);
      },
    });
  }

  #findTry({ id, rejoin }: Pick<RunBody, "id" | "rejoin">, parentId: string | undefined): Run | undefined {
    return this.find(id, parentId) ?? (rejoin && this.#endedTries.find(id, parentId));
  }

  #saveAtEnd(run: Run): void {
    run.beforeEnd = (end) => this.#endedTries.save(run, end);
  }

  #takeOver(context: RunContext): HeadlessTurn {
    const { clock } = this.#core;
    const { runId, parentId, tools, deadline, began, firstTry, isTry } = Memory.parse(context.memory);
    const run = this.#add(new Run(runId, parentId), REJOIN_MS);
    run.firstTry = firstTry;
    if (isTry) this.#saveAtEnd(run);
    this.#turns.lend(run, context.record.id, tools);
    clock.after(
      REJOIN_MS,
      () => run.isFollowed || this.isReleased || run.cancel("The program that started the turn has gone."),
    );
    if (deadline) run.limit(deadline, clock);
    return this.#turns.drive(run, context, began);
  }

  #add(run: Run, keepMs: number): Run {
    this.#runs.set(run.id, run);
    void run.ended.then(() => this.#core.clock.after(keepMs, () => this.#runs.delete(run.id)));
    return run;
  }
}
