import { z } from "zod";
import { Answer, OpenRequest } from "../request.ts";
import { Ok, USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const REQUEST_ROUTES = {
  "GET /api/requests": { summary: "The inbox, longest wait first", takes: USER_OR_AGENT, reply: z.array(OpenRequest) },
  "POST /api/requests/:id/answer": {
    summary: "Answer a request; 409 once it is answered",
    takes: USER,
    body: Answer,
    reply: Ok,
  },
} satisfies Table;
