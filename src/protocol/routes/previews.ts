import { z } from "zod";
import { DevServer, OpenBody, Port, PreviewLink, Server } from "../preview.ts";
import { Flag, Ok, type Table, USER, USER_OR_AGENT } from "./route.ts";

const params = z.object({ port: Port });

export const PREVIEW_ROUTES = {
  "GET /api/sessions/:id/servers": {
    summary: "The ports on which the session's processes listen",
    takes: USER_OR_AGENT,
    reply: z.object({ servers: z.array(Server) }),
  },
  "POST /api/sessions/:id/servers/:port/open": {
    summary: "A link to a preview of that port, on an origin that is not the app's",
    takes: USER,
    params,
    body: OpenBody.nullish(),
    reply: PreviewLink,
  },
  "DELETE /api/sessions/:id/servers/:port": { summary: "End that server", takes: USER, params, reply: Ok },
  "POST /api/machines/:machine/api/sessions/:id/servers/:port/open": {
    summary: "A link to a preview of a joined machine's session. This machine serves it",
    takes: USER,
    params,
    body: OpenBody.nullish(),
    reply: PreviewLink,
  },
  "GET /api/sessions/:id/servers/:port/check": {
    summary: "Whether a preview of that port may be opened, and something answers there",
    takes: USER,
    params,
    query: z.object({ named: Flag }),
    reply: Ok,
  },
  "GET /api/sessions/:id/servers/:port/bytes": {
    summary: "A WebSocket that carries one connection to that port, for the previews of a front",
    takes: USER,
    params,
    query: z.object({ named: Flag }),
    websocket: true,
  },
  "GET /api/tasks/:id/dev": { summary: "The task's dev server, with its log", takes: USER, reply: DevServer },
  "POST /api/tasks/:id/dev": { summary: "Start the task's dev server, unless it runs", takes: USER, reply: DevServer },
  "DELETE /api/tasks/:id/dev": { summary: "Stop the task's dev server", takes: USER, reply: DevServer },
} satisfies Table;
