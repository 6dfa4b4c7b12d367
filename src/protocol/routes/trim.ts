import { z } from "zod";
import { TrimBody, TrimConsent, TrimJob, TrimListing } from "../trim.ts";
import { USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const TRIM_ROUTES = {
  "GET /api/sessions/:id/trim": {
    summary: "The heaviest tool calls in the agent's context",
    takes: USER_OR_AGENT,
    query: z.object({ limit: z.coerce.number().int().min(1).max(1000).default(50) }),
    reply: TrimListing,
  },
  "POST /api/sessions/:id/trim": {
    summary: "Drop tool output from the agent's context, now or when it is idle",
    takes: USER_OR_AGENT,
    body: TrimBody,
    reply: TrimJob,
  },
  "POST /api/sessions/:id/trim/undo": {
    summary: "Put back what the last trim took out",
    takes: USER,
    body: TrimConsent.nullish(),
    reply: TrimJob,
  },
  "GET /api/sessions/:id/trim/job": {
    summary: "The trim or undo that is under way, else the last one",
    takes: USER_OR_AGENT,
    reply: TrimListing.pick({ job: true }),
  },
  "POST /api/sessions/:id/trim/job/allow": {
    summary: "Let the waiting job restart the agent",
    takes: USER,
    reply: TrimJob,
  },
  "DELETE /api/sessions/:id/trim/job": { summary: "Cancel the waiting job", takes: USER, reply: TrimJob },
} satisfies Table;
