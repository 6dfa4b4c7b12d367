import { z } from "zod";
import { Timeline } from "../item.ts";
import { Attachment } from "../machine.ts";
import { Choices, KeysBody, ResumeBody, Session, Settings, StartBody, Started } from "../session.ts";
import { Turn } from "../turn.ts";
import { Limit, Ok, OWNER, Text, USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const SESSION_ROUTES = {
  "POST /api/sessions/start": {
    summary: "Start a session",
    takes: USER_OR_AGENT,
    body: StartBody,
    bodySize: "large",
    reply: Started,
  },
  "POST /api/sessions/prepare": {
    summary: "Load the shell's profile ahead, so that a start in this folder within 30 seconds need not wait for it",
    takes: USER,
    body: StartBody.pick({ cwd: true }),
    reply: Ok,
  },
  "POST /api/sessions/resume": { summary: "Make a saved session live", takes: USER, body: ResumeBody, reply: Started },
  "GET /api/active-sessions": {
    summary: "The live sessions",
    takes: USER_OR_AGENT,
    query: z.object({ cwd: Text }),
    reply: z.array(Session),
  },
  "GET /api/overview": {
    summary: "The live sessions and the unread ones: those that wait, the new, the working, and the rest",
    takes: USER_OR_AGENT,
    query: z.object({ cwd: Text, adapter: Text }),
    reply: z.array(Session),
  },
  "GET /api/titled-sessions": {
    summary: "The live sessions and the newest saved ones with `part` in their title, whatever its case and accents",
    takes: USER_OR_AGENT,
    query: z.object({ part: z.string().max(1000) }),
    reply: z.array(Session),
  },
  "DELETE /api/active-sessions/:id": {
    summary: "End the agent; its conversation stays",
    takes: USER_OR_AGENT,
    reply: Ok,
  },
  "GET /api/sessions/:id": {
    summary: "One session; with `prefix`, by the start of its id",
    takes: USER_OR_AGENT,
    query: z.object({ prefix: z.stringbool().default(false) }),
    reply: Session,
  },
  "GET /api/sessions/:id/items": {
    summary: "The newest page of a timeline, the one before, after or around a cursor, or the one `at` a time",
    takes: USER_OR_AGENT,
    query: z.object({ limit: Limit, before: Text, after: Text, around: Text, at: z.coerce.number().optional() }),
    reply: Timeline,
  },
  "GET /api/sessions/:id/turns": {
    summary: "The turns that CodeTap has seen, oldest first",
    takes: USER_OR_AGENT,
    reply: z.object({ turns: z.array(Turn) }),
  },
  "POST /api/sessions/:id/read": {
    summary: "Say that its turns have been seen. An agent can say so only of a session that it started",
    takes: USER_OR_AGENT,
    body: z.object({ upTo: z.number().optional().describe("Only those that had ended by this time") }),
    reply: Session,
  },
  "POST /api/sessions/:id/interrupt": {
    summary: "Stop the running turn or the wait for a limit, and hold what is queued",
    takes: USER_OR_AGENT,
    reply: Ok,
  },
  "GET /api/sessions/:id/choices": { summary: "The agent's models, modes and commands", takes: USER, reply: Choices },
  "PATCH /api/sessions/:id/settings": {
    summary: "Switch model, effort or mode for this session only",
    takes: USER,
    body: Settings,
    reply: Session,
  },
  "POST /api/sessions/:id/keys": {
    summary: "Type at the agent's terminal, as at the desk",
    takes: USER,
    body: KeysBody,
    reply: Ok,
  },
  "GET /api/sessions/:id/attachment": {
    summary: "How to attach a terminal, once any move is over",
    takes: OWNER,
    reply: Attachment,
  },
} satisfies Table;
