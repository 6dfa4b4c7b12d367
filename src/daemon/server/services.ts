import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Guests } from "../../core/by-hand/guests.ts";
import type { Core } from "../../core/core.ts";
import type { Catalog } from "../../core/sessions/catalog.ts";
import type { Lifecycle } from "../../core/sessions/lifecycle.ts";
import type { Sessions } from "../../core/sessions/sessions.ts";
import type { McpInstalls } from "../../core/tools/mcp-installs.ts";
import type { Checkpoints } from "../../features/checkpoints/checkpoints.ts";
import type { Restores } from "../../features/checkpoints/restores.ts";
import type { Forks } from "../../features/forks/forks.ts";
import type { History } from "../../features/history/history.ts";
import type { Machines } from "../../features/machines/machines.ts";
import type { KnownModels } from "../../features/models/known-models.ts";
import type { Moves } from "../../features/moves/moves.ts";
import type { Notifier } from "../../features/notify/notifier.ts";
import type { PromptTable } from "../../features/prompts/table.ts";
import type { PullRequests } from "../../features/pull-requests/pull-requests.ts";
import type { Races } from "../../features/races/races.ts";
import type { Reviews } from "../../features/reviews/reviews.ts";
import type { Runs } from "../../features/runs/runs.ts";
import type { Shipping } from "../../features/shipping/shipping.ts";
import type { Specs } from "../../features/specs/specs.ts";
import type { Tasks } from "../../features/tasks/tasks.ts";
import type { Trims } from "../../features/trim/trims.ts";
import type { Uploads } from "../../features/uploads/uploads.ts";
import type { Limits } from "../../features/usage/limits.ts";
import type { Usage } from "../../features/usage/usage.ts";
import type { DaemonInfo } from "../../protocol/machine.ts";
import type { Access } from "../access/access.ts";
import type { Addresses } from "../access/addresses.ts";
import type { ServedCertificate } from "../access/served-certificate.ts";
import type { Beside } from "../beside.ts";
import type { Previews } from "../previews/previews.ts";

/** What the routes call. They only validate, call and reply. */
export interface Services extends Beside {
  core: Core;
  lifecycle: Lifecycle;
  sessions: Sessions;
  guests: Guests;
  mcpInstalls: McpInstalls;
  tasks: Tasks;
  checkpoints: Checkpoints;
  restores: Restores;
  trims: Trims;
  runs: Runs;
  catalog: Catalog;
  reviews: Reviews;
  shipping: Shipping;
  pullRequests: PullRequests;
  forks: Forks;
  races: Races;
  models: KnownModels;
  previews: Previews;
  moves: Moves;
  uploads: Uploads;
  prompts: PromptTable;
  specs: Specs;
  history: History;
  limits: Limits;
  usage: Usage;
  access: Access;
  addresses: Addresses;
  certificate: ServedCertificate;
  notifier: Notifier;
  machines: Machines;
  daemon: { info(): DaemonInfo; stop(all: boolean): Promise<void> };
  /** Settles once the agents of an earlier daemon have been found again. Requests wait for it. */
  recovered: Promise<void>;
  /** The folder of the built app. */
  webRoot: string;
}

export type App = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  ZodTypeProvider
>;
