import "./new-session.css";
import { useRef, useState } from "react";
import type { ReactNode } from "react";
import type { StartBody } from "../../../../protocol/session.ts";
import { useConnection } from "../../connection/hooks.ts";
import { useAction } from "../../lib/action.ts";
import { useDraft } from "../../lib/draft.ts";
import { navigate } from "../../lib/router.ts";
import { chatPath } from "../../lib/routes.ts";
import { storageSlot } from "../../lib/storage.ts";
import { MachinePicker } from "../../machines/parts.tsx";
import { Callout } from "../../ui/callout.tsx";
import { Form, keepFocus } from "../../ui/form.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { TopBar } from "../../ui/top-bar.tsx";
import { announce } from "../chat/announcement.tsx";
import { NearLimit } from "../usage/near-limits.tsx";
import { AccountPicker, useAccountChoice } from "./account-picker.tsx";
import { AgentPicker, ModePicker } from "./agent-picker.tsx";
import { WithLaunchChoices } from "./launch-choices.tsx";
import type { LaunchChoices } from "./launch-choices.tsx";
import { ProjectPicker } from "./project-picker.tsx";
import { startOnce } from "./start-once.ts";

export function NewSession(): ReactNode {
  return (
    <>
      <TopBar title="New session" parent="/" />
      <MachinePicker />
      <WithLaunchChoices>{(choices) => <Launcher {...choices} />}</WithLaunchChoices>
    </>
  );
}

function Launcher({ projects, adapters }: LaunchChoices): ReactNode {
  const { api } = useConnection();
  const [folder, setFolder] = useState(projects[0]?.path);
  const [chosenAdapter, setChosenAdapter] = useState<string>();
  const [chosenMode, setChosenMode] = useState<string>();
  const [prompt, setPrompt] = useDraft("new");
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);

  const available = adapters.filter((adapter) => adapter.available);
  const lastUsed = (projects.find(({ path }) => path === folder) ?? projects[0])?.adapter;
  const adapter =
    available.find(({ id }) => id === (chosenAdapter ?? lastUsed)) ??
    available.find(({ isDefault }) => isDefault) ??
    available[0];
  const account = useAccountChoice(folder)(adapter?.id);
  const modes = adapter?.capabilities.modes ?? [];
  const mode = modes.find((other) => other === chosenMode);

  function start(): void {
    if (!folder || !adapter) return;
    const body: StartBody = {
      cwd: projects.find(({ path }) => path === folder)?.checkout ?? folder,
      adapter: adapter.id,
      account: account.chosen,
      permissionMode: mode,
      prompt: prompt.trim() ? prompt : undefined,
    };
    action.run(async () => {
      const started = await startOnce(api, body, storageSlot("start"));
      announce(started);
      setPrompt("");
      const stillHere = form.current !== null;
      if (stillHere) navigate(chatPath(started.sessionId), { replace: true });
    });
  }

  return (
    <>
      <div className="scroller launcher">
        <ProjectPicker projects={projects} folder={folder} onChoose={setFolder} />
        <AgentPicker adapters={adapters} chosen={adapter?.id} onChoose={setChosenAdapter} />
        <Callout tone="warning">{adapter?.caution}</Callout>
        <AccountPicker {...account} />
        <NearLimit adapter={adapter?.id} account={account.chosen} />
        {modes.length > 0 && <ModePicker modes={modes} chosen={mode} onChoose={setChosenMode} />}
      </div>
      <div className="launcher-error">
        <Callout>{action.error}</Callout>
      </div>
      <Form ref={form} className="bottom-bar" onSubmit={start}>
        <TextBox
          label="Prompt"
          placeholder="What should it do?"
          value={prompt}
          onChange={setPrompt}
          autoFocus={folder !== undefined}
        />
        <button
          type="submit"
          className="button primary"
          disabled={!folder || !adapter || action.running}
          onMouseDown={keepFocus}
        >
          {action.running ? "Starting…" : "Start"}
        </button>
      </Form>
    </>
  );
}
