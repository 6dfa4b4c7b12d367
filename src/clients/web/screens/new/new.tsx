import { type ReactNode, useEffect, useRef, useState } from "react";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { useAttachments } from "../../lib/attachments.ts";
import { clearDraft, hasDraft, useDraft } from "../../lib/draft.ts";
import { takeDrops } from "../../lib/incoming-files.ts";
import { describeMode } from "../../lib/modes.ts";
import { onlyPromptFiles } from "../../lib/picked-files.ts";
import { navigate, useQueryString } from "../../lib/router.ts";
import { MachinePicker } from "../../machines/parts.tsx";
import { Callout } from "../../ui/callout.tsx";
import { ToggleChip } from "../../ui/chip.tsx";
import { Form, keepFocus } from "../../ui/form.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { useAccountChoice } from "./account-picker.tsx";
import { MissingAgents } from "./agent-picker.tsx";
import { AttachmentChips } from "./attachment-chips.tsx";
import { type LaunchChoices, WithLaunchChoices } from "./launch-choices.tsx";
import { launch } from "./launch.ts";
import { usePreparedStart } from "./prepare.ts";
import { ProjectChips } from "./project-chips.tsx";
import { PromptBox } from "./prompt-box.tsx";
import { TaskOptions, type TaskWish } from "./task-options.tsx";
import { keepBegun, recall, recallBegun, remember, type Wish } from "./wish.ts";
import { ModeChip, OWN_SETTING } from "./worker-chips.tsx";
import { Workers } from "./workers.tsx";
import "./new.css";

/** One composer for a session, a task and a race. `isTask` only says how it begins. */
export function New({ isTask }: { isTask: boolean }): ReactNode {
  const query = useQueryString();
  return (
    <>
      <TopBar title="New" parent={isTask ? "/tasks" : "/"} />
      {!query && <MachinePicker />}
      <WithLaunchChoices>
        {(choices) => <Launcher key={query} {...choices} isTask={isTask} given={new URLSearchParams(query)} />}
      </WithLaunchChoices>
    </>
  );
}

function Launcher({
  projects,
  adapters,
  isTask,
  given,
}: LaunchChoices & { isTask: boolean; given: URLSearchParams }): ReactNode {
  const { api, machine } = useConnection();
  const draft = isTask ? "task" : "new";
  const [begun] = useState(() => (hasDraft(draft) && !given.has("cwd") ? recallBegun(draft, machine) : undefined));
  const [folder, setFolder] = useState(given.get("cwd") ?? begun?.folder ?? projects[0]?.path);
  // Choices made on this visit stay when the project changes. The others come from what that project remembers.
  const [changed, setChanged] = useState<Partial<Wish>>(begun?.changed ?? (isTask ? { hasWorktree: true } : {}));
  useEffect(() => keepBegun(draft, { machine, folder, changed }), [draft, machine, folder, changed]);
  const [task, setTask] = useState<TaskWish>({ specId: given.get("spec") ?? undefined });
  const [prompt, setPrompt] = useDraft(draft);
  const [checks, setChecks] = useDraft("task-checks");
  const attachments = useAttachments(`launcher.${draft}`, onlyPromptFiles);
  const action = useAction(JSON.stringify([folder, changed, task]));
  const form = useRef<HTMLFormElement>(null);

  const project = projects.find(({ path }) => path === folder);
  const cwd = project?.checkout ?? folder;
  usePreparedStart(api, cwd, prompt);
  const place = `${machine} ${folder}`;
  const available = adapters.filter((adapter) => adapter.available);
  const wish = { ...recall(place, available, (project ?? projects[0])?.adapter), ...changed };
  const { workers, isRace } = wish;
  const hasWorktree = wish.hasWorktree || isRace;
  const change = (more: Partial<Wish>): void => setChanged({ ...changed, ...more });
  const accountOf = useAccountChoice(folder, wish.accounts);
  // A start before the accounts are known would take the default account in place of the remembered one.
  const awaited = workers
    .flatMap(({ adapter }) => (wish.accounts?.[adapter] ? accountOf(adapter) : []))
    .find(({ isLoaded }) => !isLoaded);
  const [first = [], ...others] = workers.map(
    ({ adapter }) => available.find(({ id }) => id === adapter)?.capabilities.modes ?? [],
  );
  const modes = first.filter((one) => others.every((theirs) => theirs.includes(one)));
  const mode = modes.find((one) => one === wish.mode);
  const { data: choices, error } = useApiQuery(["task-choices", cwd], () => api.tasks.choices(cwd ?? ""), {
    ...PRESENT,
    enabled: Boolean(cwd) && hasWorktree,
  });
  const hasBrief = !hasWorktree || task.specId !== undefined || prompt.trim() !== "";
  const isReady =
    cwd && workers.length >= (isRace ? 2 : 1) && hasBrief && !awaited && !action.running && attachments.pending === 0;

  function start(): void {
    if (!isReady) return;
    const { specId, base, isScout, takesSetUp } = task;
    const files = attachments.files.map(({ name, base64 }) => ({ name, base64 }));
    const accounts = Object.fromEntries(workers.map(({ adapter }) => [adapter, accountOf(adapter).chosen]));
    action.run(async () => {
      const path = await launch(api, {
        common: { cwd, permissionMode: mode, attachments: files.length > 0 ? files : undefined },
        text: prompt.trim() ? prompt : undefined,
        workers: workers.map((worker) => ({ ...worker, account: accounts[worker.adapter] })),
        task: hasWorktree
          ? {
              specId,
              base,
              kind: isScout && !isRace ? "scout" : undefined,
              checks: checks.split("\n").flatMap((line) => line.trim() || []),
              setUpProject: takesSetUp ? choices?.suggested : undefined,
            }
          : undefined,
      });
      remember(place, { ...wish, accounts: { ...wish.accounts, ...accounts }, hasWorktree: hasWorktree && !isTask });
      clearDraft(draft, prompt);
      if (hasWorktree) clearDraft("task-checks", checks);
      attachments.remove(attachments.files);
      const stillHere = form.current !== null;
      if (stillHere) navigate(path, { replace: true });
    });
  }

  function moveTo(next: string): void {
    setFolder(next);
    setTask({});
  }

  // Cautions are shown above Start, where scrolling cannot hide them.
  const cautions = available.flatMap(({ id, caution }) =>
    caution && workers.some(({ adapter }) => adapter === id) ? caution : [],
  );
  const verb = isRace && workers.length > 1 ? `Start a race of ${workers.length}` : "Start";
  return (
    <>
      <div className="scroller launcher" {...takeDrops(attachments.add)}>
        <Form ref={form} id="launcher" className="launcher-prompt" onSubmit={start}>
          <PromptBox
            cwd={cwd}
            placeholder={
              hasWorktree && task.specId ? "Anything to add? (optional)" : "What should it do? @ names a file"
            }
            value={prompt}
            onChange={setPrompt}
            onFiles={attachments.add}
          />
          <div className="chips">
            <AttachmentChips {...attachments} />
          </div>
        </Form>
        <ProjectChips projects={projects} folder={folder} onChoose={moveTo} />
        <Workers
          adapters={adapters}
          cwd={cwd}
          wish={wish}
          accountOf={accountOf}
          onChange={(next) => change({ workers: next, isRace })}
        />
        <h2 className="section-title">How</h2>
        <div className="chips">
          {modes.length > 0 && <ModeChip modes={modes} chosen={mode} onChoose={(next) => change({ mode: next })} />}
          <ToggleChip
            name="Own worktree"
            isOn={hasWorktree}
            onClick={() =>
              change({ hasWorktree: !hasWorktree, ...(isRace && { isRace: false, workers: workers.slice(0, 1) }) })
            }
          />
          <ToggleChip
            name="Race"
            icon="flag"
            isOn={isRace}
            onClick={() => change({ isRace: !isRace, workers: isRace ? workers.slice(0, 1) : workers })}
          />
        </div>
        <p className="launcher-note">
          {mode ? describeMode(mode) : OWN_SETTING}.{" "}
          {isRace
            ? "Tick two or more agents. Each gets a branch of its own, and you keep the best."
            : hasWorktree
              ? "It runs as a task on its own branch. CodeTap checks the result, and you decide whether to land it."
              : "It works in the folder itself."}
        </p>
        {hasWorktree && cwd && (
          <TaskOptions
            cwd={cwd}
            choices={choices}
            isRace={isRace}
            wish={task}
            onChange={setTask}
            checks={checks}
            onChecks={setChecks}
          />
        )}
        <MissingAgents adapters={adapters} />
      </div>
      <div className="launcher-error">
        <Callout tone="warning">{cautions.join(" ")}</Callout>
        <Callout>
          {action.error ?? attachments.error ?? awaited?.error ?? (hasWorktree ? error?.message : undefined)}
        </Callout>
      </div>
      <div className="bottom-bar launcher-bar">
        <button type="submit" form="launcher" className="button primary" disabled={!isReady} onMouseDown={keepFocus}>
          {action.running ? "Starting…" : mode === "yolo" ? `${verb} unattended` : verb}
        </button>
      </div>
    </>
  );
}
