import { z } from "zod";
import { KeysBody } from "../session.ts";
import { Ok, type Table, USER } from "./route.ts";

export const SHELL_ROUTES = {
  "POST /api/sessions/:id/shell": {
    summary: "Start the user's shell in the session's folder, unless it runs",
    takes: USER,
    reply: Ok,
  },
  "POST /api/sessions/:id/shell/keys": { summary: "Type at that shell", takes: USER, body: KeysBody, reply: Ok },
  "GET /api/sessions/:id/shell/output": {
    summary: "Its last command, and what that printed",
    takes: USER,
    reply: z.object({ text: z.string() }),
  },
  "DELETE /api/sessions/:id/shell": {
    summary: "End the session's shell, and all that it runs",
    takes: USER,
    reply: Ok,
  },
} satisfies Table;
