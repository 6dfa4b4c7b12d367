import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from "fastify";
import type { ZodTypeProvider } from "fastify-type-provider-zod";
import type { Access } from "../access/access.ts";
import type { History } from "../history/history.ts";
import type { Addresses } from "../access/addresses.ts";
import type { ServedCertificate } from "../access/served-certificate.ts";
import type { Machines } from "../machines/machines.ts";
import type { Notifier } from "../notify/notifier.ts";
import type { DaemonInfo } from "../protocol/machine.ts";
import type { Reviews } from "../reviews/reviews.ts";
import type { Runs } from "../runs/runs.ts";
import type { Catalog } from "../sessions/catalog.ts";
import type { Core } from "../sessions/core.ts";
import type { Guests } from "../sessions/guests.ts";
import type { Lifecycle } from "../sessions/lifecycle.ts";
import type { McpInstalls } from "../sessions/mcp-installs.ts";
import type { Sessions } from "../sessions/sessions.ts";
import type { PromptTable } from "../store/prompts.ts";
import type { Specs } from "../specs/specs.ts";
import type { Uploads } from "../uploads/uploads.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Trims } from "../trim/trims.ts";

/** What the routes call. They only validate, call and reply. */
export interface Services {
  core: Core;
  lifecycle: Lifecycle;
  sessions: Sessions;
  guests: Guests;
  mcpInstalls: McpInstalls;
  tasks: Tasks;
  trims: Trims;
  runs: Runs;
  catalog: Catalog;
  reviews: Reviews;
  uploads: Uploads;
  prompts: PromptTable;
  specs: Specs;
  history: History;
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
