import { useEffect, useState } from "react";
import type { ReactNode } from "react";
import { messageOf } from "../../../../../protocol/errors.ts";
import { useConnection } from "../../../connection/hooks.ts";
import { useAction } from "../../../lib/action.ts";
import { clearDraft, useEditedDraft } from "../../../lib/draft.ts";
import { Callout } from "../../../ui/callout.tsx";
import { Form, keepFocus } from "../../../ui/form.tsx";
import { Sheet } from "../../../ui/sheet.tsx";
import { TextBox } from "../../../ui/text-box.tsx";
import { fromFieldTime, TimeField, toFieldTime } from "../../../ui/time-field.tsx";
import type { Pending } from "./pending.ts";

export function EditSheet({ message, onClose }: { message: Pending; onClose: () => void }): ReactNode {
  const { api, outbox } = useConnection();
  const { sessionId, id, heldBy } = message;
  const draft = `edit.${sessionId}.${id}`;
  const [text, setText] = useEditedDraft(draft, message.text);
  const [firstTime] = useState(message.sendAt && toFieldTime(message.sendAt));
  const [time, setTime] = useState(firstTime || undefined);
  const action = useAction();
  const ready = (text.trim() !== "" || message.uploads !== undefined) && !action.running;
  const [fault, setFault] = useState<string>();

  // Hold the message, so that the old text is not sent while the user edits it.
  useEffect(() => {
    if (heldBy !== "daemon") return undefined;
    const held = api.beginEdit(sessionId, id);
    held.catch((error: unknown) => setFault(messageOf(error)));
    // If this does not arrive, the message says that it waits for an edit, and "Send now" lets it go.
    return () => void held.then(() => api.giveUpEdit(sessionId, id)).catch(() => undefined);
  }, [api, sessionId, id, heldBy]);

  async function save(): Promise<void> {
    const isMoved = time !== undefined && time !== firstTime;
    const sendAt = isMoved ? fromFieldTime(time, Date.now()) : undefined;
    if (isMoved && sendAt === undefined) throw new Error("That time has passed. Choose a later one.");
    if (!outbox.resend(id, text, sendAt)) await api.editMessage(sessionId, id, text, sendAt);
    close();
  }

  // The edit outlasts a reload, but not Save or Cancel.
  function close(): void {
    clearDraft(draft, text);
    onClose();
  }

  return (
    <Sheet title="Edit message" cancels onClose={close}>
      <Callout>{action.error ?? fault}</Callout>
      <Form className="composer" onSubmit={() => ready && action.run(save)}>
        <TextBox label="Edited message" value={text} onChange={setText} />
        <button type="submit" className="button primary" disabled={!ready} onMouseDown={keepFocus}>
          Save
        </button>
      </Form>
      {time !== undefined && <TimeField value={time} onChange={setTime} />}
    </Sheet>
  );
}
