import { useState } from "react";
import type { ReactNode } from "react";
import type { Choices, Session, Settings } from "../../../../protocol/session.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { isRefusal } from "../../lib/failures.ts";
import { describeMode, nameMode, splitModes } from "../../lib/modes.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { NotLoaded, Placeholder } from "../../ui/placeholder.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { useChoices } from "./choices.ts";
import { fullUsage } from "./usage.ts";

export function SettingsSheet({ session, onClose }: { session: Session; onClose: () => void }): ReactNode {
  const choices = useChoices(session);
  const usage = fullUsage(session.usage);
  return (
    <Sheet title="Model and mode" onClose={onClose}>
      {usage && <p className="sheet-note">{usage}</p>}
      {session.state === "saved" ? (
        <Placeholder title="The agent is not running">Resume the session to change its model or mode.</Placeholder>
      ) : choices.data && !isRefusal(choices.error) ? (
        <Pickers session={session} choices={choices.data} />
      ) : (
        <NotLoaded
          loading="Asking the agent what it offers…"
          failed="The agent's choices did not load"
          error={choices.error}
          retry={choices.refetch}
        />
      )}
    </Sheet>
  );
}

function Pickers({ session, choices }: { session: Session; choices: Choices }): ReactNode {
  const { api } = useConnection();
  const action = useAction();
  const [asked, setAsked] = useState<Settings>({});
  const { model, effort, permissionMode } = { ...session, ...(action.running ? asked : {}) };

  // The agent may run a model under a name that it does not list.
  const listed = choices.models.find(({ id }) => id === model);
  const models = listed || !model ? choices.models : [{ id: model, label: model }, ...choices.models];
  const efforts = listed?.efforts ?? [...new Set(choices.models.flatMap((other) => other.efforts))];

  const { usual, others } = splitModes(choices.modes);
  const [showsAll, setShowsAll] = useState(others.includes(permissionMode ?? ""));
  const modes = showsAll ? [...usual, ...others] : usual;

  function configure(settings: Settings): void {
    setAsked(settings);
    action.run(() => api.configure(session.sessionId, settings));
  }

  return (
    <>
      <Callout>{action.error}</Callout>
      {models.length > 0 && (
        <ChoiceGroup
          legend="Model"
          choices={models.map(({ id, label }) => ({ value: id, label }))}
          chosen={[model]}
          disabled={action.running}
          onChoose={(value) => configure({ model: value })}
        />
      )}
      {efforts.length > 0 && (
        <ChoiceGroup
          legend="Effort"
          compact
          choices={efforts.map((value) => ({ value, label: value }))}
          chosen={[effort]}
          disabled={action.running}
          onChoose={(value) => configure({ effort: value })}
        />
      )}
      {choices.modes.length > 0 && (
        <ChoiceGroup
          legend="Mode"
          choices={modes.map((value) => ({ value, label: nameMode(value), detail: describeMode(value) }))}
          chosen={[permissionMode]}
          disabled={action.running}
          onChoose={(value) => configure({ permissionMode: value })}
        >
          {!showsAll && others.length > 0 && (
            <button type="button" className="row muted" onClick={() => setShowsAll(true)}>
              More modes
            </button>
          )}
        </ChoiceGroup>
      )}
    </>
  );
}
