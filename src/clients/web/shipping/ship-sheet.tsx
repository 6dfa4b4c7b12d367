import { useState } from "react";
import type { ReactNode } from "react";
import type { BranchStatus, PullRequestBody } from "../../../protocol/branch.ts";
import { CodeTapError } from "../../../protocol/errors.ts";
import { describeBranch } from "../../../protocol/shipping-text.ts";
import { outdate } from "../connection/cache.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { taskPath } from "../lib/routes.ts";
import { Callout } from "../ui/callout.tsx";
import { ChoiceGroup } from "../ui/choice.tsx";
import { Facts } from "../ui/facts.tsx";
import { Form, keepFocus, LITERAL_INPUT } from "../ui/form.tsx";
import { RouteLink } from "../ui/route-link.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { TextBox } from "../ui/text-box.tsx";
import { showToast } from "../ui/toast.tsx";

interface Props {
  sessionId: string;
  status: BranchStatus;
  /** The branch has an open pull request. */
  hasOpen: boolean;
  onClose: () => void;
}

const TITLES = { menu: "Ship", branch: "New branch", "pull-request": "Open a pull request" };
const NO_ANSWER = "No answer came, but git may still be at work. Close this and look before you try again.";
const UNCOMMITTED = "Some changes are not committed. Only commits are pushed.";

export function ShipSheet({ sessionId, status, hasOpen, onClose }: Props): ReactNode {
  const { api, machine } = useConnection();
  const [step, setStep] = useState<keyof typeof TITLES>("menu");
  const [doing, setDoing] = useState<string>();
  const action = useAction();
  const { branch, commit, remote, taskId, isPushed, pushProblem, pullRequestProblem } = status;
  const seen = { branch, commit };

  function perform(name: string, work: () => Promise<unknown>): void {
    action.run(async () => {
      setDoing(name);
      try {
        await work();
      } catch (error) {
        throw error instanceof CodeTapError && error.code === "offline" ? new Error(NO_ANSWER) : error;
      } finally {
        setDoing(undefined);
        outdate(machine, ["files", sessionId]);
      }
    });
  }

  function go(next: typeof step): void {
    action.clear();
    setStep(next);
  }

  async function push(): Promise<void> {
    await api.branch.push(sessionId, { seen });
    showToast(`Pushed to ${remote}/${branch}`);
    onClose();
  }

  async function fetchAll(): Promise<void> {
    await api.branch.fetch(sessionId);
    // Many a remote is not GitHub's, and then there is no pull request to find.
    await api.pullRequests.refresh(sessionId).catch(() => undefined);
  }

  async function open(text: PullRequestBody): Promise<void> {
    const { number } = await api.pullRequests.open(sessionId, { ...text, seen });
    showToast(`Pull request #${number} is open`);
    onClose();
  }

  const button = (label: string, onClick: () => void, isOff = false, look = ""): ReactNode => (
    <button type="button" className={`button ${look}`} disabled={isOff || action.running} onClick={onClick}>
      {label}
    </button>
  );
  const problem = pushProblem ?? (hasOpen || taskId ? undefined : pullRequestProblem);
  const target = pushProblem ? "Push" : isPushed ? "Everything is pushed" : `Push to ${remote}/${branch}`;

  return (
    <Sheet title={TITLES[step]} cancels={step !== "menu"} onClose={onClose}>
      {step === "menu" && (
        <Facts facts={{ Branch: branch ?? "Detached HEAD", Commits: describeBranch(status).join("\n") }} />
      )}
      <Callout tone="warning">{status.hasUncommitted && step !== "branch" ? UNCOMMITTED : undefined}</Callout>
      <Callout>{action.error}</Callout>
      {step === "menu" && (
        <>
          {problem && (
            <p className="ship-note verbatim">
              <Sentence text={problem} />
            </p>
          )}
          {!taskId && button("New branch…", () => go("branch"))}
          {button(
            doing === "push" ? "Pushing…" : target,
            () => perform("push", push),
            isPushed || pushProblem !== undefined,
            hasOpen ? "primary" : "",
          )}
          {taskId ? (
            <RouteLink className="button" to={taskPath(taskId)}>
              Land it from its task
            </RouteLink>
          ) : (
            !hasOpen && button("Open pull request…", () => go("pull-request"), problem !== undefined, "primary")
          )}
          {button(doing === "fetch" ? "Fetching…" : "Fetch", () => perform("fetch", fetchAll), false, "quiet")}
        </>
      )}
      {step === "branch" && (
        <BranchForm
          isRunning={action.running}
          onSubmit={(name) => perform("branch", () => api.branch.create(sessionId, name).then(() => setStep("menu")))}
        />
      )}
      {step === "pull-request" && (
        <PullRequestForm
          status={status}
          isRunning={action.running}
          onSubmit={(text) => perform("open", () => open(text))}
        />
      )}
    </Sheet>
  );
}

interface FormProps<Value> {
  isRunning: boolean;
  onSubmit: (value: Value) => void;
}

function BranchForm({ isRunning, onSubmit }: FormProps<string>): ReactNode {
  const [name, setName] = useState("");
  const isReady = name.trim() !== "" && !isRunning;
  return (
    <Form className="ship-form" onSubmit={() => isReady && onSubmit(name.trim())}>
      <input
        {...LITERAL_INPUT}
        className="field"
        aria-label="Branch name"
        placeholder="Branch name"
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
      <p className="ship-note">It starts at the last commit. The files stay as they are.</p>
      <button type="submit" className="button primary" disabled={!isReady} onMouseDown={keepFocus}>
        Make the branch
      </button>
    </Form>
  );
}

function PullRequestForm({
  status,
  isRunning,
  onSubmit,
}: FormProps<PullRequestBody> & { status: BranchStatus }): ReactNode {
  const [title, setTitle] = useState(status.suggested.title);
  const [body, setBody] = useState(status.suggested.body);
  const [base, setBase] = useState(status.base?.branch ?? "");
  const [draft, setDraft] = useState(false);
  const isReady = title.trim() !== "" && !isRunning;
  return (
    <Form
      className="ship-form"
      onSubmit={() => isReady && onSubmit({ title, body, draft, base: base.trim() || undefined })}
    >
      <TextBox label="Title" placeholder="Title" value={title} onChange={setTitle} />
      <textarea
        className="field"
        rows={4}
        aria-label="Description"
        placeholder="Description (optional)"
        value={body}
        onChange={(event) => setBody(event.target.value)}
      />
      <label className="ship-base">
        Into
        <input
          {...LITERAL_INPUT}
          className="field"
          placeholder="The default branch"
          value={base}
          onChange={(event) => setBase(event.target.value)}
        />
      </label>
      <ChoiceGroup
        multiple
        legend="Options"
        choices={[{ value: "draft", label: "Open it as a draft" }]}
        chosen={draft ? ["draft"] : []}
        onChoose={() => setDraft(!draft)}
      />
      <button type="submit" className="button primary" disabled={!isReady} onMouseDown={keepFocus}>
        {isRunning ? "Opening…" : "Push and open"}
      </button>
    </Form>
  );
}
