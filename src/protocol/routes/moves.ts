import { MoveBody, MovePlan, MoveTarget } from "../move.ts";
import { Session } from "../session.ts";
import { USER } from "./route.ts";
import type { Table } from "./route.ts";

export const MOVE_ROUTES = {
  "GET /api/sessions/:id/move": {
    summary: "What a move would do, with the text that it would send",
    takes: USER,
    query: MoveTarget,
    reply: MovePlan,
  },
  "POST /api/sessions/:id/move": {
    summary: "Go on with another agent or account, under the same session id",
    takes: USER,
    body: MoveBody,
    reply: Session,
  },
} satisfies Table;
