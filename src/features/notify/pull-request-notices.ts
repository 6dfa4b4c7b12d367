import type { CoreApi } from "../../core/api.ts";
import { locate } from "../../platform/git.ts";
import { oneLine } from "../../protocol/text.ts";
import type { PullRequestNews, PullRequests } from "../pull-requests/pull-requests.ts";
import type { Tasks } from "../tasks/tasks.ts";
import type { Notifier } from "./notifier.ts";

const TITLES: Record<PullRequestNews["what"], string> = {
  merged: "was merged",
  closed: "was closed",
  failed: "has a failed check",
  "changes-requested": "needs changes",
  approved: "was approved",
  commented: "has a new comment",
  passed: "has passed its checks",
  lost: "cannot be followed",
};

/** A notice names no session, since the agent's terminal and chat show nothing of this. */
export function tellOfPullRequests(
  { records }: CoreApi,
  { pullRequests, tasks }: { pullRequests: PullRequests; tasks: Tasks },
  notifier: Pick<Notifier, "tell">,
): void {
  pullRequests.onNews(({ sessionId, pullRequest, what }) => {
    const { url, number, title = "", checks, problem = "" } = pullRequest;
    const failed = checks.filter(({ state }) => state === "failed").map(({ name }) => name);
    const detail = what === "failed" ? failed.join(", ") : what === "lost" ? problem : "";
    const project = locate(records.table.find(sessionId)?.project ?? "").project.name;
    const id = encodeURIComponent(sessionId);
    notifier.tell({
      kind: what === "failed" || what === "lost" ? "failure" : "finished",
      tag: `pull-request:${url}`,
      title: `${oneLine(project, 40)}: Pull request #${number} ${TITLES[what]}`,
      body: `${oneLine(title, 60)}\n${oneLine(detail, 240)}`.trim(),
      summary: "Tap to open it.",
      path: tasks.has(sessionId) ? `/tasks/${id}` : `/s/${id}/changes`,
    });
  });
}
