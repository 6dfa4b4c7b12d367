import "./tasks.css";
import { useRef, useState } from "react";
import type { ReactNode } from "react";
import type { Task, TaskBody } from "../../../../protocol/task.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { useDraft } from "../../lib/draft.ts";
import { navigate, useQueryString } from "../../lib/router.ts";
import { taskPath } from "../../lib/routes.ts";
import { storageSlot } from "../../lib/storage.ts";
import { MachinePicker } from "../../machines/parts.tsx";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { Form, keepFocus, LITERAL_INPUT } from "../../ui/form.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { AccountPicker, useAccountChoice } from "../new/account-picker.tsx";
import { AgentPicker, ModePicker } from "../new/agent-picker.tsx";
import { WithLaunchChoices } from "../new/launch-choices.tsx";
import type { LaunchChoices } from "../new/launch-choices.tsx";
import { ProjectPicker } from "../new/project-picker.tsx";
import { sendOnce } from "../new/start-once.ts";
import { NearLimit } from "../usage/near-limits.tsx";
import { SetUpOffer } from "./set-up-offer.tsx";
import { SpecPicker } from "./spec-picker.tsx";

const KINDS = [
  { value: "ship", label: "Ship", detail: "Delivers a change" },
  { value: "scout", label: "Scout", detail: "Leaves a report" },
];
const UNATTENDED = {
  value: "unattended",
  label: "Unattended",
  detail: "Runs any command on your computer without asking. The task keeps this label.",
};

export function NewTask(): ReactNode {
  const query = useQueryString();
  return (
    <>
      <TopBar title="New task" parent="/tasks" />
      {!query && <MachinePicker />}
      <WithLaunchChoices>
        {(choices) => <TaskForm key={query} {...choices} given={new URLSearchParams(query)} />}
      </WithLaunchChoices>
    </>
  );
}

function TaskForm(props: LaunchChoices & { given: URLSearchParams }): ReactNode {
  const { projects, adapters, given } = props;
  const { api } = useConnection();
  const [place, setPlace] = useState<{ cwd?: string; specId?: string; base?: string }>({
    cwd: given.get("cwd") ?? projects[0]?.path,
    specId: given.get("spec") ?? undefined,
  });
  const [agent, setAgent] = useState<{ id?: string; model?: string; mode?: string }>({});
  const [kind, setKind] = useState<Task["kind"]>("ship");
  const [unattended, setUnattended] = useState(false);
  const [takenIn, setTakenIn] = useState<string>();
  const [brief, setBrief] = useDraft("task");
  const [checks, setChecks] = useDraft("task-checks");
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  const { cwd, specId } = place;
  const { data: choices, error } = useApiQuery(["task-choices", cwd], () => api.tasks.choices(cwd ?? ""), {
    ...PRESENT,
    enabled: Boolean(cwd),
  });

  const available = adapters.filter((adapter) => adapter.available);
  const lastUsed = (projects.find(({ path }) => path === cwd) ?? projects[0])?.adapter;
  const adapter =
    available.find(({ id }) => id === (agent.id ?? lastUsed)) ??
    available.find(({ isDefault }) => isDefault) ??
    available[0];
  const account = useAccountChoice(cwd)(adapter?.id);
  // Only the labelled choice gives every right.
  const modes = adapter?.capabilities.modes.filter((other) => other !== "yolo") ?? [];
  const mode = modes.find((other) => other === agent.mode);
  const ready = cwd && adapter && (specId !== undefined || brief.trim()) && !action.running;

  function start(): void {
    if (!ready) return;
    const body: TaskBody = {
      ...place,
      cwd,
      kind,
      adapter: adapter.id,
      account: account.chosen,
      model: agent.model?.trim() || undefined,
      ...(unattended ? { unattended } : { permissionMode: mode }),
      brief: brief.trim() ? brief : undefined,
      setUpProject: takenIn === cwd ? choices?.suggested : undefined,
      checks: checks.split("\n").flatMap((line) => line.trim() || []),
    };
    action.run(async () => {
      const { taskId } = await sendOnce((own) => api.tasks.create(own), body, storageSlot("task"));
      setBrief("");
      setChecks("");
      if (form.current) navigate(taskPath(taskId), { replace: true });
    });
  }

  return (
    <>
      <div className="scroller launcher">
        <ProjectPicker projects={projects} folder={cwd} onChoose={(folder) => setPlace({ cwd: folder })} />
        {choices?.suggested && (
          <SetUpOffer
            suggested={choices.suggested}
            isTaken={takenIn === cwd}
            onToggle={() => setTakenIn(takenIn === cwd ? undefined : cwd)}
          />
        )}
        {cwd && (
          <SpecPicker key={cwd} cwd={cwd} chosen={specId} onChoose={(id) => setPlace({ ...place, specId: id })} />
        )}
        <AgentPicker adapters={adapters} chosen={adapter?.id} onChoose={(id) => setAgent({ id, mode })} />
        <Callout tone="warning">{adapter?.caution}</Callout>
        <AccountPicker {...account} />
        <NearLimit adapter={adapter?.id} account={account.chosen} />
        <ChoiceGroup
          legend="Kind"
          compact
          choices={KINDS}
          chosen={[kind]}
          onChoose={(value) => setKind(value === "scout" ? value : "ship")}
        />
        <label className="task-field">
          <span className="section-title">{specId ? "More checks" : "Checks"}</span>
          <textarea
            {...LITERAL_INPUT}
            className="field"
            rows={Math.max(2, checks.split("\n").length)}
            placeholder="Commands that must pass, one on each line"
            value={checks}
            onChange={(event) => setChecks(event.target.value)}
          />
        </label>
        {!unattended && modes.length > 0 && (
          <ModePicker modes={modes} chosen={mode} onChoose={(chosen) => setAgent({ ...agent, mode: chosen })} />
        )}
        <ChoiceGroup
          legend="Supervision"
          multiple
          choices={[UNATTENDED]}
          chosen={unattended ? [UNATTENDED.value] : []}
          onChoose={() => setUnattended(!unattended)}
        />
        <div className="task-pair">
          <label className="task-field">
            <span className="section-title">Model</span>
            <input
              {...LITERAL_INPUT}
              className="field"
              placeholder="Default"
              value={agent.model ?? ""}
              onChange={(event) => setAgent({ ...agent, model: event.target.value })}
            />
          </label>
          {choices && (
            <label className="task-field">
              <span className="section-title">Base branch</span>
              <select
                className="field"
                value={place.base ?? choices.base ?? ""}
                onChange={(event) => setPlace({ ...place, base: event.target.value })}
              >
                {choices.base === null && <option value="">Choose one</option>}
                {choices.branches.map((branch) => (
                  <option key={branch} value={branch}>
                    {branch}
                  </option>
                ))}
              </select>
            </label>
          )}
        </div>
        {choices?.setUp && (
          <p className="launcher-note verbatim">
            The project's set-up command runs first, once you have approved it: <code>{choices.setUp}</code>
          </p>
        )}
        {kind === "ship" && Boolean(choices?.checks.length) && (
          <p className="launcher-note verbatim">
            The project's own checks run too: <code>{choices?.checks.join("; ")}</code>
          </p>
        )}
      </div>
      <div className="launcher-error">
        <Callout>{action.error ?? error?.message}</Callout>
      </div>
      <Form ref={form} className="bottom-bar" onSubmit={start}>
        <TextBox
          label="Brief"
          placeholder={specId ? "Anything to add? (optional)" : "What should it do?"}
          value={brief}
          onChange={setBrief}
        />
        <button type="submit" className="button primary" disabled={!ready} onMouseDown={keepFocus}>
          {action.running ? "Starting…" : unattended ? "Start unattended" : "Start"}
        </button>
      </Form>
    </>
  );
}
