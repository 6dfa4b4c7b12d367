import { z } from "zod";
import { JoinBody, JoinedMachine, ListedMachine, RemovedMachine } from "../joined-machine.ts";
import { DEVICE, Text, USER } from "./route.ts";
import type { Table } from "./route.ts";

export const JOINED_MACHINE_ROUTES = {
  "GET /api/machines": { summary: "The joined machines", takes: USER, reply: z.array(ListedMachine) },
  "POST /api/machines": {
    summary: "Join another daemon, or the same one anew",
    takes: USER,
    body: JoinBody,
    reply: JoinedMachine,
  },
  "POST /api/machines/:id/retry": { summary: "Try now to reach a machine", takes: USER, reply: JoinedMachine },
  "DELETE /api/machines/:id": { summary: "Forget a machine, and revoke our token", takes: USER, reply: RemovedMachine },
  "GET /api/notices": {
    summary: "A WebSocket of notices, for a front machine",
    takes: DEVICE,
    query: z.object({ after: Text }),
    websocket: true,
  },
} satisfies Table;
