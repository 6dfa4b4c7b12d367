import { useQueries } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { oneLine } from "../../../../../protocol/text.ts";
import { PDF, UPLOAD_LIMIT_MB, UPLOADS_PER_MESSAGE } from "../../../../../protocol/upload-rules.ts";
import { useConnection } from "../../../connection/hooks.ts";
import { apiQuery } from "../../../connection/queries.ts";
import { useAction } from "../../../lib/action.ts";
import { useMediaQuery } from "../../../lib/media-query.ts";
import { useStore } from "../../../lib/store.ts";
import { frontConnection, joined } from "../../../machines/joined.ts";
import { Callout } from "../../../ui/callout.tsx";
import { Icon } from "../../../ui/icon.tsx";
import { Sheet } from "../../../ui/sheet.tsx";
import { FileTile, Tile } from "../../../ui/tiles.tsx";
import { mergePrompts, removeEverywhere, saveEverywhere } from "./saved-prompts.ts";

interface Props {
  draft: string;
  onFiles: (files: File[]) => void;
  onText: (text: string) => void;
  /** Given where the browser takes dictation. */
  onSpeak: (() => void) | undefined;
  onLater: () => void;
  onClose: () => void;
}

/** All that can go into a message besides typing. */
export function AddSheet({ draft, onFiles, onText, onSpeak, onLater, onClose }: Props): ReactNode {
  const touch = useMediaQuery("(pointer: coarse)");
  return (
    <Sheet title="Add to the message" onClose={onClose}>
      <div className="tiles">
        {touch && <FileTile icon="camera" label="Camera" accept="image/*" capture onFiles={onFiles} />}
        <FileTile icon="picture" label="Pictures" accept="image/*" onFiles={onFiles} />
        <FileTile icon="file" label="PDF" accept={PDF} onFiles={onFiles} />
        {onSpeak && <Tile icon="microphone" label="Speak" onClick={onSpeak} />}
      </div>
      <p className="sheet-note">
        Up to {UPLOADS_PER_MESSAGE} files of {UPLOAD_LIMIT_MB} MB each. You can paste a picture too, or type @ for a
        file of the project.
      </p>
      <button type="button" className="button" onClick={onLater}>
        <Icon name="clock" size={18} />
        Send later
      </button>
      <SavedPrompts draft={draft} onText={onText} />
    </Sheet>
  );
}

function SavedPrompts({ draft, onText }: Pick<Props, "draft" | "onText">): ReactNode {
  const here = useConnection();
  const machines = [useStore(frontConnection) ?? here, ...useStore(joined).map(({ connection }) => connection)];
  const lists = useQueries({ queries: machines.map((one) => apiQuery(one, ["prompts"], (api) => api.prompts.list())) });
  const prompts = mergePrompts(lists.map(({ data }) => data));
  const error = lists[machines.indexOf(here)]?.error;
  const action = useAction();
  const text = draft.trim();
  const refetch = (): Promise<unknown> => Promise.all(lists.map((list) => list.refetch()));

  function forget(id: string): Promise<void> {
    const holders = machines.filter((_, index) => lists[index]?.data?.some((prompt) => prompt.id === id));
    return removeEverywhere(
      holders.map(({ api }) => api.prompts),
      id,
    ).finally(refetch);
  }
  function save(): Promise<void> {
    const reachable = machines.filter((one) => one === here || one.link.view.status === "online");
    return saveEverywhere(
      reachable.map(({ api }) => api.prompts),
      text,
    ).finally(refetch);
  }

  return (
    <>
      <h3 className="section-title">Saved prompts</h3>
      <Callout>{action.error ?? error?.message}</Callout>
      {prompts.length > 0 && (
        <ul className="rows saved-prompts">
          {prompts.map((prompt) => (
            <li key={prompt.id}>
              <button type="button" className="row" onClick={() => onText(prompt.text)}>
                <span className="clip">{oneLine(prompt.text, 120)}</span>
              </button>
              <button
                type="button"
                className="button quiet"
                aria-label={`Delete ${oneLine(prompt.text, 40)}`}
                onClick={() => action.run(() => forget(prompt.id))}
              >
                Delete
              </button>
            </li>
          ))}
        </ul>
      )}
      {!text && <p className="sheet-note">To keep a prompt for all your sessions, type it and come back here.</p>}
      {text && !prompts.some((prompt) => prompt.text === text) && (
        <button type="button" className="button" onClick={() => action.run(save)}>
          Save this draft as a prompt
        </button>
      )}
    </>
  );
}
