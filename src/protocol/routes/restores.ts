import { z } from "zod";
import { DiscardBody, Restore, RestoreBody, RestorePlan, RestorePlanQuery, UndoBody } from "../restore.ts";
import { USER } from "./route.ts";
import type { Table } from "./route.ts";

export const RESTORE_ROUTES = {
  "GET /api/sessions/:id/restore-plan": {
    summary: "What a restore would do now",
    takes: USER,
    query: RestorePlanQuery,
    reply: RestorePlan,
  },
  "POST /api/sessions/:id/restore": {
    summary: "Put the files back as they were before a turn, now or when the running turn has ended",
    takes: USER,
    body: RestoreBody.nullish(),
    reply: Restore,
  },
  "POST /api/sessions/:id/restore/undo": {
    summary: "Undo a restore or a discard",
    takes: USER,
    body: UndoBody.nullish(),
    reply: Restore,
  },
  "POST /api/sessions/:id/discard": {
    summary: "Put one file back as it is in the last commit",
    takes: USER,
    body: DiscardBody,
    reply: Restore,
  },
  "GET /api/sessions/:id/restores": {
    summary: "A session's restores, discards and undos, oldest first",
    takes: USER,
    reply: z.object({ restores: z.array(Restore) }),
  },
  "DELETE /api/sessions/:id/restores/:restoreId": {
    summary: "Cancel a restore that waits",
    takes: USER,
    reply: Restore,
  },
} satisfies Table;
