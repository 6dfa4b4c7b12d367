import { z } from "zod";
import { ForkBody, ForkWorktree } from "../fork.ts";
import { Started } from "../session.ts";
import { Unsaved } from "../task.ts";
import { Ok, USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";
import { Removal } from "./tasks.ts";

export const FORK_ROUTES = {
  "POST /api/sessions/:id/fork": {
    summary: "Start a session with this one's conversation, whole or up to a turn",
    takes: USER_OR_AGENT,
    body: ForkBody.nullish(),
    reply: Started,
  },
  "GET /api/worktrees": { summary: "The worktrees of forks, oldest first", takes: USER, reply: z.array(ForkWorktree) },
  "GET /api/worktrees/:id/unsaved": {
    summary: "What removing a fork's worktree would lose",
    takes: USER,
    reply: Unsaved,
  },
  "DELETE /api/worktrees/:id": {
    summary: "Close the sessions in a fork's worktree, and remove it with its branch; unsaved work needs `discard`",
    takes: USER,
    query: Removal,
    reply: Ok,
  },
} satisfies Table;
