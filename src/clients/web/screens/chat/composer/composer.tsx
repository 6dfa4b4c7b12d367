import "./composer.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { messageOf } from "../../../../../protocol/errors.ts";
import type { Session } from "../../../../../protocol/session.ts";
import { useConnection } from "../../../connection/hooks.ts";
import { useAction } from "../../../lib/action.ts";
import { joinParagraphs, sessionDraft, useDraft } from "../../../lib/draft.ts";
import { takeDrops, takePastes } from "../../../lib/incoming-files.ts";
import { Callout } from "../../../ui/callout.tsx";
import { Form, keepFocus } from "../../../ui/form.tsx";
import { Icon } from "../../../ui/icon.tsx";
import { TextBox } from "../../../ui/text-box.tsx";
import { showToast } from "../../../ui/toast.tsx";
import { BarButton } from "../../../ui/top-bar.tsx";
import { AddSheet } from "./add-sheet.tsx";
import { useCaret } from "./caret.ts";
import { useCompletion } from "./completion.ts";
import { useDictation } from "./dictation.ts";
import type { Dictation } from "./dictation.ts";
import { useDraftUploads } from "./draft-uploads.ts";
import { useComposerFocus } from "./focus.ts";
import { LaterSheet } from "./later-sheet.tsx";
import { modelCommand, noteCommand } from "./slash-commands.ts";
import { UploadList } from "./upload-list.tsx";

interface Props {
  session: Session;
  /** The agent shows a dialog. Stop is then hidden, since there may be no turn to stop. */
  atDialog: boolean;
  /** The sheet or the request that is open. */
  inFront: string | undefined;
  onSent: () => void;
  onOpenSettings: () => void;
}

const SHORT_DRAFT = 50;

const PLACEHOLDERS: Partial<Record<Session["state"], string>> = {
  busy: "Queue a message",
  waiting: "Queue a message",
  saved: "Send to resume",
};

export function Composer({ session, atDialog, inFront, onSent, onOpenSettings }: Props): ReactNode {
  const { sessionId, state } = session;
  const { api, outbox, uploader } = useConnection();
  const [draft, setDraft] = useDraft(sessionDraft(sessionId));
  const { uploads, refusal } = useDraftUploads(sessionId);
  const [fault, setFault] = useState<string>();
  const [adding, setAdding] = useState(false);
  const [scheduling, setScheduling] = useState(false);
  const { box, caret, trackCaret, moveCaret } = useCaret(draft);
  const dictation = useDictation(draft, (text) => write(text, false), setFault);
  const picker = useCompletion({ session, draft, caret, write: edit, submit });
  useComposerFocus(box, inFront);
  const hasContent = draft.trim() !== "" || uploads.length > 0;
  const stoppable = state === "busy" || (state === "waiting" && !atDialog);
  const isLong = draft.length > SHORT_DRAFT || draft.includes("\n");
  const offersSpeech = dictation && (dictation.listening || !hasContent);

  function write(text: string, focus: boolean, at = text.length): void {
    setDraft(text);
    moveCaret(at, focus);
  }

  function edit(text: string, at?: number): void {
    dictation?.cancel();
    write(text, true, at);
  }

  function type(text: string): void {
    dictation?.cancel();
    setFault(undefined);
    setDraft(text);
    trackCaret();
  }

  function submit(text: string, sendAt?: number): void {
    if ((text.trim() === "" && uploads.length === 0) || refusal) return;
    const command = sendAt === undefined ? modelCommand(text) : undefined;
    if (command?.model) {
      // The text stays until the model has been switched, so that a typo can be fixed.
      return void api.configure(sessionId, command).then(
        () => type(""),
        (error: unknown) => setFault(messageOf(error)),
      );
    } else if (command) {
      onOpenSettings();
    } else {
      outbox.add(sessionId, text, uploads, sendAt);
      uploader.handOver(sessionId);
      noteCommand(session.adapter, text);
      onSent();
    }
    type("");
  }

  function attach(files: File[]): void {
    setFault(undefined);
    for (const file of files) {
      try {
        uploader.attach(sessionId, file);
      } catch (error) {
        setFault(messageOf(error));
      }
    }
  }

  /** The sheet closes with whatever is chosen in it. */
  function fromSheet<T>(act: (value: T) => void): (value: T) => void {
    return (value) => {
      setAdding(false);
      act(value);
    };
  }

  return (
    <>
      {picker.list}
      <Callout>{fault ?? refusal}</Callout>
      <UploadList
        uploads={uploads}
        onRemove={(upload) => {
          setFault(undefined);
          uploader.detach(upload);
        }}
      />
      <Form
        className={isLong ? "composer composer-long" : "composer"}
        onSubmit={() => submit(draft)}
        {...takeDrops(attach)}
      >
        <BarButton icon="plus" label="Add" onClick={() => setAdding(true)} />
        <TextBox
          ref={box}
          label="Message"
          placeholder={dictation?.listening ? "Listening…" : (PLACEHOLDERS[state] ?? "Message, @ or /")}
          value={draft}
          onChange={type}
          onSelect={trackCaret}
          onPaste={takePastes(attach)}
          onKeyDown={picker.onKeyDown}
        />
        {offersSpeech && <SpeakButton dictation={dictation} />}
        {stoppable && !dictation?.listening && <StopButton sessionId={sessionId} />}
        {(hasContent || !(stoppable || offersSpeech)) && (
          <button
            type="submit"
            className="button primary"
            disabled={!hasContent || refusal !== undefined}
            onMouseDown={keepFocus}
          >
            Send
          </button>
        )}
      </Form>
      {adding && (
        <AddSheet
          draft={draft}
          onFiles={fromSheet(attach)}
          onText={fromSheet((text) => edit(joinParagraphs(draft, text)))}
          onSpeak={dictation && fromSheet<void>(dictation.start)}
          onLater={fromSheet<void>(() => setScheduling(true))}
          onClose={() => setAdding(false)}
        />
      )}
      {scheduling && (
        <LaterSheet
          isReady={hasContent && refusal === undefined}
          onChoose={(sendAt) => {
            setScheduling(false);
            submit(draft, sendAt);
          }}
          onClose={() => setScheduling(false)}
        />
      )}
    </>
  );
}

function SpeakButton({ dictation: { listening, start, finish } }: { dictation: Dictation }): ReactNode {
  return (
    <button
      type="button"
      className={listening ? "bar-button listening" : "bar-button"}
      onClick={listening ? finish : start}
    >
      <Icon name="microphone" />
      {listening ? "Done" : "Speak"}
    </button>
  );
}

function StopButton({ sessionId }: { sessionId: string }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const stop = (): Promise<unknown> => api.interrupt(sessionId).catch((error: unknown) => showToast(messageOf(error)));
  return (
    <button
      type="button"
      className="button danger"
      disabled={action.running}
      onMouseDown={keepFocus}
      onClick={() => action.run(stop)}
    >
      Stop
    </button>
  );
}
