import type { ReactNode } from "react";
import type { AdapterInfo } from "../../../../protocol/machine.ts";
import { AgentMark } from "../../ui/agent-mark.tsx";
import { ActionChip } from "../../ui/chip.tsx";
import { NearLimit } from "../usage/near-limits.tsx";
import type { AccountChoice } from "./account-picker.tsx";
import { AgentPicker } from "./agent-picker.tsx";
import type { Wish, Worker } from "./wish.ts";
import { WorkerChips } from "./worker-chips.tsx";

interface Props {
  adapters: AdapterInfo[];
  cwd: string | undefined;
  wish: Wish;
  accountOf: (adapter: string) => AccountChoice;
  onChange: (workers: Worker[]) => void;
}

/** One agent with its model, or for a race any number. An agent can enter more than once. */
export function Workers({ adapters, cwd, wish: { workers, isRace }, accountOf, onChange }: Props): ReactNode {
  const chosen = adapters.filter(({ id }) => workers.some(({ adapter }) => adapter === id));
  function choose(id: string): void {
    const others = workers.filter(({ adapter }) => adapter !== id);
    if (!isRace) onChange([{ adapter: id }]);
    else onChange(others.length < workers.length ? others : [...workers, { adapter: id }]);
  }

  return (
    <>
      <AgentPicker
        adapters={adapters}
        cwd={cwd}
        chosen={chosen.map(({ id }) => id)}
        isRace={isRace}
        onChoose={choose}
      />
      {workers.map((worker, index) => {
        const adapter = chosen.find(({ id }) => id === worker.adapter);
        if (!adapter) return null;
        const { id, displayName } = adapter;
        const isRepeat = workers.findIndex((one) => one.adapter === id) < index;
        return (
          <div key={index} className="chips launcher-worker" role="group" aria-label={`Settings of ${displayName}`}>
            {isRace && <AgentMark adapter={id} decorative />}
            <WorkerChips
              worker={worker}
              adapter={adapter}
              account={accountOf(id)}
              onChange={(next) => onChange(workers.with(index, next))}
            />
            {isRace && !isRepeat && (
              <ActionChip
                name="Again"
                label={`Enter ${displayName} again`}
                icon="plus"
                onClick={() => onChange(workers.toSpliced(index + 1, 0, { adapter: id }))}
              />
            )}
            {isRepeat && (
              <ActionChip name="Remove" icon="close" onClick={() => onChange(workers.toSpliced(index, 1))} />
            )}
          </div>
        );
      })}
      {chosen.map(({ id }) => (
        <div key={id} className="launcher-warnings">
          <NearLimit adapter={id} account={accountOf(id).chosen} />
        </div>
      ))}
    </>
  );
}
