import { type ReactNode, useState } from "react";
import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { useApiQuery } from "../../connection/queries.ts";
import { describeMode, nameMode, splitModes } from "../../lib/modes.ts";
import { Chip } from "../../ui/chip.tsx";
import type { Choice } from "../../ui/choice.tsx";
import { Finder } from "../../ui/finder.tsx";
import { MenuChip } from "../../ui/menu-chip.tsx";
import type { AccountChoice } from "./account-picker.tsx";
import type { Worker } from "./wish.ts";

interface Props {
  worker: Worker;
  adapter: AdapterInfo;
  account: AccountChoice;
  onChange: (worker: Worker) => void;
}

const USUAL_EFFORTS = ["low", "medium", "high"];
export const OWN_SETTING = "Allows what the agent is set to allow on your computer";

/** One worker's model, effort and account. */
export function WorkerChips({ worker, adapter, account, onChange }: Props): ReactNode {
  const { data: models = [] } = useApiQuery(["models", adapter.id], (api) =>
    api.call("GET /api/adapters/:id/models", { params: { id: adapter.id } }),
  );
  const [isFinding, setFinding] = useState(false);
  const model = models.find(({ id }) => id === worker.model);
  const efforts = adapter.capabilities.effort ? (model?.efforts ?? models[0]?.efforts ?? USUAL_EFFORTS) : [];
  // Another model may not have that effort.
  const choose = (id: string | undefined) => (): void => onChange({ adapter: adapter.id, model: id });
  return (
    <>
      <Chip name="Model" value={model?.label ?? worker.model} onClick={() => setFinding(true)} />
      {efforts.length > 0 && (
        <MenuChip
          name="Effort"
          choices={[{ value: "", label: "The agent's default" }, ...efforts.map((value) => ({ value, label: value }))]}
          chosen={worker.effort}
          onChoose={(effort) => onChange({ ...worker, effort: effort || undefined })}
        />
      )}
      {account.names.length > 0 && (
        <MenuChip
          name="Account"
          choices={account.names.map((value) => ({ value, label: value }))}
          chosen={account.chosen}
          onChoose={account.choose}
        />
      )}
      {isFinding && (
        <Finder
          title={`Model of ${adapter.displayName}`}
          placeholder="Find a model, or type its name"
          items={[
            { key: "", label: "The agent's default", pick: choose(undefined) },
            ...models.map(({ id, label }) => ({
              key: id,
              label,
              detail: id === label ? undefined : id,
              pick: choose(id),
            })),
          ]}
          ofText={(name) => ({ key: "typed", label: `Use “${name}”`, pick: choose(name) })}
          onClose={() => setFinding(false)}
        />
      )}
    </>
  );
}

export function ModeChip(props: {
  modes: string[];
  chosen: string | undefined;
  onChoose: (mode: string | undefined) => void;
}): ReactNode {
  const { usual, others } = splitModes(props.modes);
  const choiceOf = (value: string): Choice => ({ value, label: nameMode(value), detail: describeMode(value) });
  return (
    <MenuChip
      name="Mode"
      choices={usual.map(choiceOf)}
      more={[{ value: "", label: "The agent's own setting", detail: OWN_SETTING }, ...others.map(choiceOf)]}
      chosen={props.chosen}
      onChoose={(mode) => props.onChoose(mode || undefined)}
    />
  );
}
