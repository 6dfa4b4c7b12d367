import type { ReactNode } from "react";
import type { DevServer } from "../../../../protocol/preview.ts";
import { revealControls } from "../../../../protocol/text.ts";
import { outdate } from "../../connection/cache.ts";
import { useConnection } from "../../connection/hooks.ts";
import { PRESENT, useApiQuery } from "../../connection/queries.ts";
import { useAction } from "../../lib/action.ts";
import { showEnd } from "../../lib/scroll.ts";
import { Callout } from "../../ui/callout.tsx";
import { LOOK_AGAIN_MS } from "./servers.ts";
import "../../ui/code.css";
import "./preview.css";

/** A task's `dev` command: its state, its log, and the button that starts or stops it. */
export function DevServerCard({ taskId }: { taskId: string }): ReactNode {
  const { api, machine } = useConnection();
  const { data: dev, error } = useApiQuery(["servers", taskId, "dev"], () => api.tasks.dev(taskId), {
    ...PRESENT,
    refetchInterval: LOOK_AGAIN_MS,
  });
  const action = useAction();
  if (!dev) return <Callout>{error?.message}</Callout>;
  const isRunning = dev.state === "running";
  async function toggle(): Promise<void> {
    await (isRunning ? api.tasks.stopDev(taskId) : api.tasks.startDev(taskId));
    outdate(machine, ["servers", taskId]);
  }
  return (
    <div className="rows dev-server">
      <div className="server">
        <span className="row-text">
          <code className="clip">{revealControls(dev.command)}</code>
          <span className="row-detail">{describe(dev)}</span>
        </span>
        <button type="button" className="button quiet" disabled={action.running} onClick={() => action.run(toggle)}>
          {isRunning ? "Stop it" : "Start it"}
        </button>
      </div>
      <Callout>{action.error}</Callout>
      {dev.log && (
        <details open={dev.state === "exited"} onToggle={(event) => showEnd(event.currentTarget.querySelector("pre"))}>
          <summary>Log</summary>
          <pre ref={showEnd} className="code verbatim" tabIndex={0}>
            {dev.log}
          </pre>
        </details>
      )}
    </div>
  );
}

function describe({ state, exitCode, port }: DevServer): string {
  if (state === "running") return `Running, with PORT=${port}`;
  return state === "off" ? "Not running" : `It has ended${exitCode === undefined ? "" : ` with status ${exitCode}`}`;
}
