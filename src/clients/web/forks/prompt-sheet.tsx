import { useState } from "react";
import type { ReactNode } from "react";
import type { TextItem } from "../../../protocol/item.ts";
import type { Session } from "../../../protocol/session.ts";
import { withoutUploads } from "../../../protocol/upload-rules.ts";
import { ActionRow } from "../ui/action-row.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { AgainSheet } from "./again-sheet.tsx";
import { ForkSheet } from "./fork-sheet.tsx";

interface Props {
  session: Session;
  prompt: TextItem;
  onClose: () => void;
}

/** What can be done with a prompt that the agent has saved. */
export function PromptSheet({ session, prompt, onClose }: Props): ReactNode {
  const [next, setNext] = useState<"again" | "fork">();
  if (next === "again") return <AgainSheet session={session} prompt={prompt} onClose={onClose} />;
  if (next === "fork") return <ForkSheet session={session} beforeItem={prompt.id} onClose={onClose} />;
  return (
    <Sheet title="This prompt" onClose={onClose}>
      <div className="rows">
        <ActionRow
          label="Edit and send again…"
          detail="Go back to this point with a different prompt"
          onClick={() => setNext("again")}
        />
        <ActionRow
          label="Fork…"
          detail="A new session with the conversation before this prompt"
          onClick={() => setNext("fork")}
        />
      </div>
      <CopyButton text={withoutUploads(prompt.text)} label="Copy the prompt" />
    </Sheet>
  );
}
