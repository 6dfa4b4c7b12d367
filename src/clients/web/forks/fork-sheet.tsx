import { useState } from "react";
import type { ReactNode } from "react";
import type { ForkBody } from "../../../protocol/fork.ts";
import type { Session } from "../../../protocol/session.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { Callout } from "../ui/callout.tsx";
import { ChoiceGroup } from "../ui/choice.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { startFork } from "./start-fork.ts";

/** With neither `after` nor `beforeItem`, the fork has the whole conversation. */
interface Props extends Pick<ForkBody, "after" | "beforeItem"> {
  session: Session;
  onClose: () => void;
}

export function ForkSheet({ session, after, beforeItem, onClose }: Props): ReactNode {
  const { api } = useConnection();
  const [place, setPlace] = useState("same");
  const action = useAction();
  const [part, then] = after
    ? ["the conversation up to the end of this turn", "as this turn left them"]
    : beforeItem
      ? ["the conversation before this prompt", "as they were before this prompt"]
      : ["the whole conversation", "as they are now"];
  const places = [
    { value: "same", label: "The same folder", detail: "Both sessions share the files, as they are now" },
    { value: "worktree", label: "A worktree of its own", detail: `On a new branch, with the files ${then}` },
  ];
  const fork = (): Promise<void> =>
    startFork(api, session.sessionId, { after, beforeItem, worktree: place === "worktree" });

  return (
    <Sheet title="Fork the session" cancels onClose={onClose}>
      <ChoiceGroup
        legend="Where it works"
        choices={places}
        chosen={[place]}
        disabled={action.running}
        onChoose={(value) => {
          setPlace(value);
          action.clear();
        }}
      />
      <Callout>{action.error}</Callout>
      <button type="button" className="button primary" disabled={action.running} onClick={() => action.run(fork)}>
        {action.running ? "Starting…" : "Fork"}
      </button>
      <p className="sheet-note">A new session starts with {part}. This one stays as it is.</p>
    </Sheet>
  );
}
