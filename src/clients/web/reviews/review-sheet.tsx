import "./reviews.css";
import { useState } from "react";
import type { ReactNode } from "react";
import { DEFAULT_ACCOUNT } from "../../../protocol/account-text.ts";
import type { Review, ReviewBody } from "../../../protocol/review.ts";
import type { Session } from "../../../protocol/session.ts";
import { useAdapters } from "../connection/adapters.ts";
import { useConnection } from "../connection/hooks.ts";
import { useSession } from "../connection/queries.ts";
import { useAction } from "../lib/action.ts";
import { useDraft } from "../lib/draft.ts";
import { toggled } from "../lib/lists.ts";
import { storageSlot } from "../lib/storage.ts";
import { announce } from "../screens/chat/announcement.tsx";
import { type AccountChoice, AccountPicker, useAccountChoice } from "../screens/new/account-picker.tsx";
import { sendOnce } from "../lib/send-once.ts";
import { AgentMark } from "../ui/agent-mark.tsx";
import { Callout } from "../ui/callout.tsx";
import { ChoiceGroup } from "../ui/choice.tsx";
import { Form, keepFocus } from "../ui/form.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { TextBox } from "../ui/text-box.tsx";

interface Props {
  session: Pick<Session, "sessionId" | "adapter">;
  subject: Review["subject"];
  /** Which reply. Without it, the newest. */
  item?: string;
  onStarted?: () => void;
  onClose: () => void;
}

export function ReviewSheet({ session, subject, item, onStarted, onClose }: Props): ReactNode {
  const { sessionId, adapter: author } = session;
  const { api } = useConnection();
  const available = useAdapters().data?.filter((adapter) => adapter.available && adapter.canReview !== false) ?? [];
  const [ticked, setTicked] = useState<string[]>();
  const [instructions, setInstructions] = useDraft(`review.${sessionId}`);
  const action = useAction();
  const usual = available.find(({ id }) => id !== author) ?? available[0];
  const chosen = ticked ?? (usual ? [usual.id] : []);
  const reviewed = useSession(sessionId).data;
  const choiceOf = useAccountChoice(reviewed?.cwd);
  const accountOf = (id: string): AccountChoice =>
    choiceOf(reviewed && id, id === author ? (reviewed?.account ?? DEFAULT_ACCOUNT) : undefined);

  async function start(): Promise<void> {
    for (const [index, adapter] of chosen.entries()) {
      const body: ReviewBody = { adapter, account: accountOf(adapter).chosen, subject, item, instructions };
      announce(await sendOnce((own) => api.reviews.start(sessionId, own), body, storageSlot(`review.${sessionId}`)));
      // If the next one fails, another try must not start this one again.
      setTicked(chosen.slice(index + 1));
    }
    setInstructions("");
    onClose();
    onStarted?.();
  }

  return (
    <Sheet title={`Review the ${subject}`} cancels onClose={onClose}>
      <ChoiceGroup
        legend="Reviewers"
        compact
        multiple
        disabled={action.running}
        choices={available.map(({ id, displayName }) => ({
          value: id,
          label: displayName,
          mark: <AgentMark adapter={id} decorative />,
        }))}
        chosen={chosen}
        onChoose={(id) => setTicked(toggled(chosen, id))}
      />
      <p className="review-note">
        Pick one or more. Each gets a session of its own, in which it can read the project and change nothing.
      </p>
      {available.map(
        ({ id, displayName }) =>
          chosen.includes(id) && <AccountPicker key={id} legend={`Account of ${displayName}`} {...accountOf(id)} />,
      )}
      <Callout>{action.error}</Callout>
      <Form className="review-form" onSubmit={() => chosen.length > 0 && action.run(start)}>
        <TextBox
          label="Instructions"
          placeholder="What to look at (optional)"
          value={instructions}
          onChange={setInstructions}
        />
        <button
          type="submit"
          className="button primary"
          disabled={chosen.length === 0 || action.running}
          onMouseDown={keepFocus}
        >
          {action.running ? "Starting…" : chosen.length > 1 ? `Start ${chosen.length} reviews` : "Start review"}
        </button>
      </Form>
    </Sheet>
  );
}
