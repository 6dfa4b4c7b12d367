import { z } from "zod";
import { Picture } from "../history.ts";
import {
  ApproveBody,
  CheckBody,
  DescribeBody,
  InFolder,
  NewSpecBody,
  Spec,
  SpecDeletion,
  SpecSummary,
  SpecUpdateBody,
} from "../spec.ts";
import { USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const SPEC_ROUTES = {
  "GET /api/specs": {
    summary: "The specs of a work tree",
    takes: USER_OR_AGENT,
    query: InFolder,
    reply: z.array(SpecSummary),
  },
  "POST /api/specs": {
    summary: "Make a draft, with its attachments and their hints",
    takes: USER_OR_AGENT,
    body: NewSpecBody,
    bodySize: "large",
    reply: Spec,
  },
  "GET /api/specs/:id": {
    summary: "A spec, by its name or number",
    takes: USER_OR_AGENT,
    query: InFolder,
    reply: Spec,
  },
  "GET /api/specs/:id/attachments/:name": {
    summary: "An attachment. It comes inside JSON, so that no browser takes an SVG as a page",
    takes: USER,
    query: InFolder,
    reply: Picture,
  },
  "PATCH /api/specs/:id": {
    summary: "Edit a spec, or set its status. An agent can edit only a draft",
    takes: USER_OR_AGENT,
    body: SpecUpdateBody,
    bodySize: "large",
    reply: Spec,
  },
  "GET /api/specs/:id/files": {
    summary: "The files that deleting it would take away",
    takes: USER,
    query: InFolder,
    reply: SpecDeletion,
  },
  "DELETE /api/specs/:id": {
    summary: "Delete a spec's folder, approval and results; 409 if its files have changed",
    takes: USER,
    query: InFolder.extend({ hash: z.string().describe("Of the files that the user saw") }),
    reply: SpecDeletion,
  },
  "POST /api/specs/:id/approve": {
    summary: "Approve the content that `hash` names; 409 if it has changed",
    takes: USER,
    body: ApproveBody,
    reply: Spec,
  },
  "POST /api/specs/:id/check": {
    summary: "Run the commands of the approved copy",
    takes: USER_OR_AGENT,
    body: CheckBody,
    reply: Spec,
  },
  "DELETE /api/specs/:id/check": { summary: "Stop the check that runs", takes: USER, query: InFolder, reply: Spec },
  "POST /api/specs/:id/describe": {
    summary: "Have an agent describe a draft's pictures and draft criteria",
    takes: USER_OR_AGENT,
    body: DescribeBody,
    reply: Spec,
  },
} satisfies Table;
