import { z } from "zod";
import { Message, MessageBody } from "../message.ts";
import { USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const MESSAGE_ROUTES = {
  "POST /api/sessions/:id/messages": {
    summary: "Send a message; a saved session is resumed for it",
    takes: USER_OR_AGENT,
    body: MessageBody,
    reply: Message,
  },
  "GET /api/sessions/:id/messages/:messageId": {
    summary: "A message and its state",
    takes: USER_OR_AGENT,
    reply: Message,
  },
  "PATCH /api/sessions/:id/messages/:messageId": {
    summary: "Edit a queued message",
    takes: USER,
    body: z.object({ text: MessageBody.shape.text }),
    reply: Message,
  },
  "DELETE /api/sessions/:id/messages/:messageId": {
    summary: "Cancel a queued message, or dismiss one that did not arrive",
    takes: USER,
    reply: Message,
  },
  "POST /api/sessions/:id/messages/:messageId/send": {
    summary: "Send it now: stops the running turn; sends again one that did not arrive",
    takes: USER,
    reply: Message,
  },
} satisfies Table;
