import { useState } from "react";
import type { ReactNode } from "react";
import { messageOf } from "../../../../protocol/errors.ts";
import type { Landed, Task } from "../../../../protocol/task.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { useDraft } from "../../lib/draft.ts";
import { isUnanswered } from "../../lib/failures.ts";
import { Callout } from "../../ui/callout.tsx";
import { ChoiceGroup } from "../../ui/choice.tsx";
import { Form, keepFocus } from "../../ui/form.tsx";
import { Sheet } from "../../ui/sheet.tsx";
import { TextBox } from "../../ui/text-box.tsx";
import { isActive } from "./task-groups.ts";
import { TaskStep } from "./task-row.tsx";

const NO_ANSWER = "No answer came, but the landing may still be under way. Close this, and watch the task's state.";

/** Explains a landing that got no reply. Its checks may take longer than a call waits. */
export function explainSilence(error: unknown): never {
  throw isUnanswered(error) ? new Error(NO_ANSWER, { cause: error }) : error;
}

export function LandSheet({ task, onClose }: { task: Task; onClose: () => void }): ReactNode {
  const { taskId, state } = task;
  const open = task.pullRequest?.state === "open" ? task.pullRequest : undefined;
  const { api } = useConnection();
  const [how, setHow] = useState<Landed["how"]>(open ? "pull-request" : "merge");
  const [message, setMessage] = useDraft(`land.${taskId}`);
  // Force only for the state that the sheet has warned of, and not for a failure that comes while it is open.
  const [force] = useState(state === "failed" || state === "stopped");
  const action = useAction();

  async function land(): Promise<void> {
    try {
      await api.tasks.land(taskId, { how, force, message: message.trim() ? message : undefined });
      setMessage("");
    } catch (refusal) {
      if (isUnanswered(refusal)) explainSilence(refusal);
      // The task's screen already shows a conflict or failed checks with what to do, so the sheet closes for those.
      const now = await api.tasks.get(taskId);
      const isShownThere = now.obstacle?.kind === "conflict" || isActive(now);
      if (!isShownThere || !now.obstacle || !messageOf(refusal).includes(now.obstacle.text)) throw refusal;
    }
    onClose();
  }

  return (
    <Sheet title="Land the task" cancels onClose={onClose}>
      <HowToLand task={task} how={how} force={force} disabled={action.running} onChoose={setHow} />
      <Callout>{action.error}</Callout>
      {action.running && <TaskStep task={task} />}
      <Form className="commit-form" onSubmit={() => action.run(land)}>
        <TextBox label="Commit message" placeholder="Commit message (optional)" value={message} onChange={setMessage} />
        <button type="submit" className="button primary" disabled={action.running} onMouseDown={keepFocus}>
          {action.running ? "Landing…" : how === "merge" ? "Merge" : open ? "Push" : "Push and open"}
        </button>
      </Form>
    </Sheet>
  );
}

interface HowProps {
  task: Task;
  how: Landed["how"];
  force: boolean;
  disabled: boolean;
  onChoose: (how: Landed["how"]) => void;
}

export function HowToLand({ task, how, force, disabled, onChoose }: HowProps): ReactNode {
  const { base, state, project } = task;
  const open = task.pullRequest?.state === "open" ? task.pullRequest : undefined;
  const { data: choices, error } = useApiQuery(
    ["task-choices", project.path],
    (api) => api.tasks.choices(project.path),
    PRESENT,
  );
  const problem = error?.message ?? choices?.pullRequestProblem;
  return (
    <>
      <Callout tone="warning">
        {force ? `The task is ${state}, so its work may be unfinished or wrong. It lands with no checks.` : undefined}
      </Callout>
      <ChoiceGroup
        legend="How"
        disabled={disabled}
        choices={[
          {
            value: "merge",
            label: `Merge into ${base}`,
            detail: `${task.checks.total > 0 && !force ? "If the checks pass on the result. " : ""}Nothing is pushed.`,
          },
          {
            value: "pull-request",
            label: open ? `Push to pull request #${open.number}` : "Open a pull request",
            detail: problem?.replaceAll("`", "") ?? "Pushes the task's branch. It lands when that is merged.",
            disabled: !choices || problem !== undefined,
          },
        ]}
        chosen={[how]}
        onChoose={(value) => onChoose(value === "merge" ? value : "pull-request")}
      />
    </>
  );
}
