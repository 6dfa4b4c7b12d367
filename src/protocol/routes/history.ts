import { z } from "zod";
import { HistoryStatus, Labels, Picture } from "../history.ts";
import { Item, Timeline } from "../item.ts";
import { Session, SessionPage } from "../session.ts";
import { Flag, Limit, Ok, Text, USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const HISTORY_ROUTES = {
  "GET /api/sessions": {
    summary: "Live and saved sessions, newest first; with `q`, those that hold its words",
    takes: USER,
    query: z.object({
      adapter: Text,
      cwd: Text,
      q: Text,
      pinned: Flag,
      archived: Flag,
      unread: Flag,
      scripted: Flag,
      limit: Limit,
      cursor: Text,
    }),
    reply: SessionPage,
  },
  "GET /api/history": {
    summary: "How far the index is; with `wait`, once the list or the search has caught up",
    takes: USER,
    query: z.object({ wait: z.enum(["listed", "indexed"]).optional() }),
    reply: HistoryStatus,
  },
  "PATCH /api/sessions/:id": { summary: "Rename, pin or archive", takes: USER, body: Labels, reply: Session },
  "DELETE /api/sessions/:id": {
    summary: "Delete a conversation of which CodeTap has the only copy",
    takes: USER,
    reply: Ok,
  },
  "GET /api/sessions/:id/items/:place": { summary: "One item, with nothing cut", takes: USER_OR_AGENT, reply: Item },
  "GET /api/sessions/:id/items/:place/images/:index": {
    summary: "One of an item's pictures",
    takes: USER,
    params: z.object({ index: z.coerce.number().int().min(0) }),
    reply: Picture,
  },
  "GET /api/sessions/:id/items/:place/items": {
    summary: "The steps of the subagent that a call started",
    takes: USER_OR_AGENT,
    query: z.object({ limit: Limit, before: Text }),
    reply: Timeline,
  },
  "GET /api/sessions/:id/export": { summary: "The whole conversation as Markdown", takes: USER, reply: z.unknown() },
} satisfies Table;
