import { z } from "zod";
import { Item } from "./item.ts";
import { AnyText, ClientId } from "./session.ts";
import { Turn } from "./turn.ts";
import { UPLOADS_PER_MESSAGE } from "./upload-rules.ts";
import { Upload, UploadId } from "./upload.ts";

export const MessageState = z.enum(["queued", "sent", "delivered", "unconfirmed", "failed", "cancelled"]);
export type MessageState = z.infer<typeof MessageState>;

export const Message = z
  .object({
    id: z.string(),
    sessionId: z.string(),
    text: z.string(),
    uploads: z.array(Upload).optional(),
    as: z.enum(["text", "command"]),
    state: MessageState,
    reason: z.string().optional().describe("What a queued message waits for, or why it did not arrive"),
    held: z.literal(true).optional().describe("It waits until the user sends it, or releases the queue"),
    sendAt: z.number().optional().describe("While it is scheduled: when it joins the queue"),
    createdAt: z.number(),
    position: z.number().describe("A session's unsettled messages go in this order"),
  })
  .meta({ id: "Message" });
export type Message = z.infer<typeof Message>;

export const MessageOutcome = z.object({
  message: Message,
  isOver: z.boolean().describe("Its turn has ended, or it will have none"),
  turn: Turn.optional().describe("A message that has not arrived has none, and nor do most commands"),
  items: z.array(Item).describe("Once it is over: all that followed the message"),
});
export type MessageOutcome = z.infer<typeof MessageOutcome>;

const NOT_A_TIME = "must be a time in milliseconds since 1970";
export const SendAt = z.number().min(1e12, NOT_A_TIME).max(1e13, NOT_A_TIME);

export const MessageBody = z
  .object({
    id: ClientId.describe("Chosen by the sender; the same id again changes nothing"),
    text: AnyText.describe("It may be empty if there are uploads"),
    uploads: z.array(UploadId).max(UPLOADS_PER_MESSAGE).optional().describe("The ids of this session's uploads"),
    as: Message.shape.as.optional().describe("Left out, the user's text is a command if it starts like `/name`"),
    sendAt: SendAt.optional().describe("It joins the queue at this time, in milliseconds since 1970"),
  })
  .refine(({ text, uploads }) => text.trim() !== "" || uploads?.length, {
    path: ["text"],
    message: "must not be empty",
  });
export type MessageBody = z.infer<typeof MessageBody>;
