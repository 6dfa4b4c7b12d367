import { setTimeout as sleep } from "node:timers/promises";
import { CodeTapError } from "../../protocol/errors.ts";
import type { TaskDetail } from "../../protocol/task.ts";
import type { TasksApi } from "./tasks.ts";

const WAIT_SECONDS = 60;
/** The worker outlives the daemon, so waiting does too. */
const OFFLINE = { tries: 120, pauseMs: 500 };

/** The task, once it has finished or waits on the user. */
export async function taskOutcome(api: TasksApi, id: string): Promise<TaskDetail> {
  for (let missed = 0; ;) {
    try {
      const task = await api.get(id, WAIT_SECONDS);
      if (!["queued", "working", "checking"].includes(task.state)) return task;
      missed = 0;
    } catch (error) {
      if (!(error instanceof CodeTapError) || error.code !== "offline" || ++missed > OFFLINE.tries) throw error;
      await sleep(OFFLINE.pauseMs);
    }
  }
}
