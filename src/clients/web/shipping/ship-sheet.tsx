import { useState } from "react";
import type { ReactNode } from "react";
import type { BranchStatus, PullRequestBody } from "../../../protocol/branch.ts";
import { describeBranch } from "../../../protocol/shipping-text.ts";
import { outdate } from "../connection/cache.ts";
import { useConnection } from "../connection/hooks.ts";
import { useAction } from "../lib/action.ts";
import { clearDraft } from "../lib/draft.ts";
import { isUnanswered } from "../lib/failures.ts";
import { taskPath } from "../lib/routes.ts";
import { Callout } from "../ui/callout.tsx";
import { Facts } from "../ui/facts.tsx";
import { RouteLink } from "../ui/route-link.tsx";
import { Sentence } from "../ui/sentence.tsx";
import { Sheet } from "../ui/sheet.tsx";
import { showToast } from "../ui/toast.tsx";
import { BranchForm, PullRequestForm } from "./ship-forms.tsx";

interface Props {
  sessionId: string;
  status: BranchStatus;
  /** The branch has an open pull request. */
  hasOpen: boolean;
  onClose: () => void;
}

const TITLES = { menu: "Ship", branch: "New branch", "pull-request": "Open a pull request" };
const NO_ANSWER = "No answer came, but git may still be at work. Close this and check the result before you try again.";
const UNCOMMITTED = "Some changes are not committed. Only commits are pushed.";

export function ShipSheet({ sessionId, status, hasOpen, onClose }: Props): ReactNode {
  const { api, machine } = useConnection();
  const [step, setStep] = useState<keyof typeof TITLES>("menu");
  const [doing, setDoing] = useState<string>();
  const action = useAction();
  const { branch, commit, remote, taskId, isPushed, pushProblem, pullRequestProblem } = status;
  const seen = { branch, commit };
  const drafts = { title: `pull-title.${sessionId}.${branch}`, body: `pull-body.${sessionId}.${branch}` };

  function perform(name: string, work: () => Promise<unknown>): void {
    action.run(async () => {
      setDoing(name);
      try {
        await work();
      } catch (error) {
        throw isUnanswered(error) ? new Error(NO_ANSWER) : error;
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
    // A remote that is not on GitHub has no pull requests, so a failure is ignored.
    await api.pullRequests.refresh(sessionId).catch(() => undefined);
  }

  async function open(text: PullRequestBody): Promise<void> {
    const { number } = await api.pullRequests.open(sessionId, { ...text, seen });
    clearDraft(drafts.title, text.title ?? "");
    clearDraft(drafts.body, text.body ?? "");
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
          drafts={drafts}
          status={status}
          isRunning={action.running}
          onSubmit={(text) => perform("open", () => open(text))}
        />
      )}
    </Sheet>
  );
}
