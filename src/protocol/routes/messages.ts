import { z } from "zod";
import { Message, MessageBody, MessageOutcome, SendAt } from "../message.ts";
import { Ok, USER, USER_OR_AGENT } from "./route.ts";
import type { Table } from "./route.ts";

export const MESSAGE_ROUTES = {
  "POST /api/sessions/:id/messages": {
    summary: "Send a message, now or at a time; a saved session is resumed for it",
    takes: USER_OR_AGENT,
    body: MessageBody,
    reply: Message,
  },
  "GET /api/sessions/:id/messages": {
    summary: "The messages that have not arrived, in the order they will go",
    takes: USER_OR_AGENT,
    reply: z.array(Message),
  },
  "GET /api/sessions/:id/messages/:messageId": {
    summary: "A message and its state",
    takes: USER_OR_AGENT,
    reply: Message,
  },
  "GET /api/sessions/:id/messages/:messageId/outcome": {
    summary: "What became of a message: its turn, and once that is over, all that the agent did in it",
    takes: USER_OR_AGENT,
    reply: MessageOutcome,
  },
  "PUT /api/sessions/:id/messages/:messageId/edit": {
    summary: "Keep a queued message from going until its edit is saved or given up",
    takes: USER,
    reply: Message,
  },
  "DELETE /api/sessions/:id/messages/:messageId/edit": {
    summary: "Give up an edit, so that the message goes as it is",
    takes: USER,
    reply: Message,
  },
  "PATCH /api/sessions/:id/messages/:messageId": {
    summary: "Edit a queued message, or the time at which it goes",
    takes: USER,
    body: z
      .object({ text: MessageBody.shape.text.optional(), sendAt: SendAt.optional() })
      .refine(({ text, sendAt }) => (text ?? sendAt) !== undefined, { path: ["text"], message: "or sendAt is needed" }),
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
  "POST /api/sessions/:id/release": {
    summary: "Let the held messages go, and work that waits for a limit; a saved session is resumed for them",
    takes: USER,
    reply: Ok,
  },
} satisfies Table;
