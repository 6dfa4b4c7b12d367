import { CodeTapError } from "../../protocol/errors.ts";
import type { MessageBody } from "../../protocol/message.ts";
import { plainText } from "../../protocol/text.ts";
import type { MessageRecord } from "../store/messages.ts";

/** `/name`, but not a path such as `/etc/hosts`. */
export const COMMAND = /^\s*\/[\w:-]+(\s|$)/;

/** A message as it was posted, with its uploads found. */
export type NewMessage = Omit<MessageBody, "uploads"> & Pick<MessageRecord, "uploads">;

/** The text as it will go, with nothing in it that could work a terminal. */
export function readMessage(
  body: Omit<NewMessage, "id">,
  fromUser: boolean,
): Pick<MessageRecord, "text" | "as" | "uploads"> {
  const text = plainText(body.text.toWellFormed());
  const uploads = body.uploads?.length ? body.uploads : undefined;
  if (!text.trim() && !uploads)
    throw new CodeTapError("bad_request", "The message has no text. Write something to send.");
  if (body.as === "command" && !fromUser)
    throw new CodeTapError("forbidden", "Only the user can send a command. Send it as text.");
  if (body.as === "command" && !COMMAND.test(text))
    throw new CodeTapError("bad_request", "A command starts like /name.");
  const as = body.as ?? (fromUser && COMMAND.test(text) ? "command" : "text");
  if (as === "command" && uploads)
    throw new CodeTapError("bad_request", "A command cannot carry files. Put a word before it, or send them apart.");
  return { text, as, ...(uploads && { uploads }) };
}
