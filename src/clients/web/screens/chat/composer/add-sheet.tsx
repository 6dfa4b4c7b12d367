import type { ReactNode } from "react";
import { PDF, UPLOAD_LIMIT_MB, UPLOADS_PER_MESSAGE } from "../../../../../protocol/upload-rules.ts";
import { useTouch } from "../../../lib/layout.ts";
import { Icon } from "../../../ui/icon.tsx";
import { Sheet } from "../../../ui/sheet.tsx";
import { FileTile, Tile } from "../../../ui/tiles.tsx";
import { SavedPrompts } from "./saved-prompt-list.tsx";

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
  const touch = useTouch();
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
