import type { RaceBody } from "../../../../protocol/race.ts";
import type { StartBody } from "../../../../protocol/session.ts";
import type { TaskBody } from "../../../../protocol/task.ts";
import type { Api } from "../../../api/api.ts";
import { chatPath, racePath, taskPath } from "../../lib/routes.ts";
import { storageSlot } from "../../lib/storage.ts";
import { showToast } from "../../ui/toast.tsx";
import { announce } from "../chat/announcement.tsx";
import { sendOnce } from "../../lib/send-once.ts";

export interface Launch {
  common: Pick<StartBody, "cwd" | "permissionMode" | "attachments">;
  text: string | undefined;
  workers: RaceBody["entrants"];
  /** Given for work in a worktree of its own. */
  task?: Pick<TaskBody, "specId" | "base" | "kind" | "checks" | "setUpProject">;
}

/** Starts a session, a task or a race, and gives the path of its screen. */
export async function launch(api: Api, { common, text, workers, task }: Launch): Promise<string> {
  if (!task) {
    const body: StartBody = { ...common, ...workers[0], prompt: text };
    const started = await sendOnce(api.start, body, storageSlot("start"));
    announce(started);
    return chatPath(started.sessionId);
  }
  const shared = { ...common, ...task, brief: text };
  if (workers.length === 1) {
    const body: TaskBody = { ...shared, ...workers[0] };
    return taskPath((await sendOnce(api.tasks.create, body, storageSlot("task"))).taskId);
  }
  const body: RaceBody = { ...shared, entrants: workers };
  const { raceId, skipped } = await sendOnce(api.tasks.race, body, storageSlot("task"));
  if (skipped.length > 0) showToast(skipped.map(({ reason }) => reason).join(" "));
  return racePath(raceId);
}
