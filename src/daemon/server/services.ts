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
import type { DaemonInfo } from "../../protocol/machine.ts";
import type { Access } from "../access/access.ts";
import type { Addresses } from "../access/addresses.ts";
import type { ServedCertificate } from "../access/served-certificate.ts";
import type { Features } from "../features.ts";
import type { Previews } from "../previews/previews.ts";

/** What the routes call. They only validate, call and reply. */
export interface Services extends Features {
  core: Core;
  lifecycle: Lifecycle;
  sessions: Sessions;
  guests: Guests;
  catalog: Catalog;
  previews: Previews;
  access: Access;
  addresses: Addresses;
  certificate: ServedCertificate;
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
