import type { Core } from "../core/core.ts";
import { Checkpoints } from "../features/checkpoints/checkpoints.ts";
import { CheckpointDiffs } from "../features/checkpoints/diffs.ts";
import { Restores } from "../features/checkpoints/restores.ts";
import { Forks } from "../features/forks/forks.ts";
import { MovesAtLimit } from "../features/moves/at-limit.ts";
import { Moves } from "../features/moves/moves.ts";
import { Targets } from "../features/moves/targets.ts";
import { PullRequests } from "../features/pull-requests/pull-requests.ts";
import { Races } from "../features/races/races.ts";
import { Reviews } from "../features/reviews/reviews.ts";
import { Runs } from "../features/runs/runs.ts";
import { Shipping } from "../features/shipping/shipping.ts";
import { Specs } from "../features/specs/specs.ts";
import { SpecTable } from "../features/specs/table.ts";
import { Tasks } from "../features/tasks/tasks.ts";
import { Trims } from "../features/trim/trims.ts";
import { IdleSessions } from "../features/upkeep/idle.ts";
import { Pruning } from "../features/upkeep/pruning.ts";
import { readPdf } from "../features/uploads/pdf.ts";
import { Uploads } from "../features/uploads/uploads.ts";
import { Limits } from "../features/usage/limits.ts";
import { noteTurnCosts } from "../features/usage/turn-costs.ts";

/** The features that set agents to work. They need no server, so a test can run them all in its own process. */
export interface Work {
  limits: Limits;
  uploads: Uploads;
  checkpoints: Checkpoints;
  restores: Restores;
  trims: Trims;
  runs: Runs;
  specs: Specs;
  tasks: Tasks;
  reviews: Reviews;
  pullRequests: PullRequests;
  shipping: Shipping;
  forks: Forks;
  races: Races;
  moves: Moves;
  movesAtLimit: MovesAtLimit;
  pruning: Pruning;
  /** Takes over the agents of an earlier daemon, and goes on with whatever that left unfinished. */
  start(): Promise<void>;
  /** Begins nothing more, and ends the commands of tasks. The agents go on. */
  stop(): Promise<void>;
}

export function createWork(core: Core, pdfProgram: string): Work {
  const limits = new Limits(core);
  noteTurnCosts(core);
  const uploads = new Uploads(core.home, core.outbox, pdfProgram);
  const checkpoints = new Checkpoints(core);
  const restores: Restores = new Restores(core, checkpoints, (id, write) => tasks.withFiles(id, write));
  const trims = new Trims(core);
  const runs = new Runs(core);
  const specs = new Specs({
    table: new SpecTable(core.db),
    runs,
    environment: () => core.environments.recent(),
    readPdf: (bytes) => readPdf(pdfProgram, bytes),
    displayName: (adapter) => core.agents.adapter(adapter).displayName,
  });
  const pullRequests = new PullRequests(core);
  const tasks = new Tasks({ core, specs, uploads, pullRequests, awaitsReview: (id) => reviews.isAwaitedBy(id) });
  const reviews: Reviews = new Reviews({ core, uploads, tasks });
  // Until it has landed, a task reports its worker's results itself, so the worker's turns are not marked unread.
  core.turns.leaveRead((id) => tasks.hasNeverLanded(id));
  const forks = new Forks({ core, checkpoints, restores, uploads, tasks });
  const diffs = new CheckpointDiffs(core, checkpoints);
  const moves = new Moves({ core, targets: new Targets(core, limits), diffs, tasks });
  const movesAtLimit = new MovesAtLimit(core, moves);
  const races = new Races({ core, tasks, reviews, resolve: (body) => moves.targets.resolve(body) });
  const pruning = new Pruning(core, [
    () => core.prune(),
    () => uploads.sweep(),
    () => trims.pruneBackups(),
    () => checkpoints.prune(),
  ]);
  const chores = [
    pruning,
    // A session that is closed is not told how its tasks and reviews have ended, and a task looks after its own.
    new IdleSessions(core, (id) => tasks.has(id) || tasks.isLead(id) || reviews.isAwaitedBy(id) || trims.hasJob(id)),
  ];
  return {
    limits,
    uploads,
    checkpoints,
    restores,
    trims,
    runs,
    specs,
    tasks,
    reviews,
    pullRequests,
    shipping: new Shipping(core, tasks, pullRequests),
    forks,
    races,
    moves,
    movesAtLimit,
    pruning,
    async start() {
      checkpoints.start();
      moves.start();
      await core.recover();
      restores.resume();
      trims.start();
      moves.resume();
      reviews.progress.start();
      tasks.start();
      races.keeps.start();
      pullRequests.start();
      forks.worktrees.start();
      // The chores wait until the daemon has said that it is ready.
      core.clock.after(0, () => {
        for (const chore of chores) chore.start();
        void movesAtLimit.start();
      });
    },
    async stop() {
      for (const chore of chores) chore.stop();
      pullRequests.stop();
      races.keeps.stop();
      await Promise.all([tasks.release(), restores.stop()]);
      checkpoints.stop();
      runs.release();
      trims.stop();
      reviews.progress.stop();
    },
  };
}
