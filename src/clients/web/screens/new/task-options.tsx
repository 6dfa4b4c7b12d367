import { type ReactNode, useState } from "react";
import type { TaskChoices } from "../../../../protocol/task.ts";
import { Chip, ToggleChip } from "../../ui/chip.tsx";
import { Finder } from "../../ui/finder.tsx";
import { LITERAL_INPUT } from "../../ui/form.tsx";
import { SetUpOffer } from "./set-up-offer.tsx";
import { SpecPicker } from "./spec-picker.tsx";

/** The choices that only a task has. They are reset when the project changes. */
export interface TaskWish {
  specId?: string | undefined;
  base?: string;
  isScout?: boolean;
  takesSetUp?: boolean;
}

interface Props {
  cwd: string;
  choices: TaskChoices | undefined;
  isRace: boolean;
  wish: TaskWish;
  onChange: (wish: TaskWish) => void;
  checks: string;
  onChecks: (text: string) => void;
}

export function TaskOptions({ cwd, choices, isRace, wish, onChange, checks, onChecks }: Props): ReactNode {
  const [isFinding, setFinding] = useState(false);
  const isScout = Boolean(wish.isScout) && !isRace;
  return (
    <>
      <div className="chips">
        {choices && (
          <Chip
            name="Base branch"
            value={wish.base ?? choices.base ?? undefined}
            icon="changes"
            onClick={() => setFinding(true)}
          />
        )}
        {!isRace && (
          <ToggleChip name="Only a report" isOn={isScout} onClick={() => onChange({ ...wish, isScout: !isScout })} />
        )}
      </div>
      <label className="launcher-checks">
        <span className="section-title">{wish.specId ? "More checks" : "Checks"}</span>
        <textarea
          {...LITERAL_INPUT}
          className="field"
          rows={checks.split("\n").length}
          placeholder="Commands that must pass"
          value={checks}
          onChange={(event) => onChecks(event.target.value)}
        />
      </label>
      {choices?.setUp && (
        <p className="launcher-note verbatim">
          The project's set-up command runs first, once you have approved it: <code>{choices.setUp}</code>
        </p>
      )}
      {!isScout && Boolean(choices?.checks.length) && (
        <p className="launcher-note verbatim">
          The project's own checks run too: <code>{choices?.checks.join("; ")}</code>
        </p>
      )}
      <SpecPicker key={cwd} cwd={cwd} chosen={wish.specId} onChoose={(specId) => onChange({ ...wish, specId })} />
      {choices?.suggested && (
        <SetUpOffer
          suggested={choices.suggested}
          isTaken={Boolean(wish.takesSetUp)}
          onToggle={() => onChange({ ...wish, takesSetUp: !wish.takesSetUp })}
        />
      )}
      {isFinding && (
        <Finder
          title="Choose the base branch"
          placeholder="Find a branch"
          items={(choices?.branches ?? []).map((base) => ({
            key: base,
            label: base,
            pick: () => onChange({ ...wish, base }),
          }))}
          onClose={() => setFinding(false)}
        />
      )}
    </>
  );
}
