import { expect, test } from "vitest";
import { ThreadCalls } from "../../../src/agents/codex/thread-calls.ts";

const started = (id: string): object => ({ type: "commandExecution", id, command: id, status: "inProgress" });

/** `running` are the commands that the server lists for the thread. */
function callsWith(running: string[]): { calls: ThreadCalls; shown: string[]; ended: unknown[] } {
  const shown: string[] = [];
  const ended: unknown[] = [];
  const call = async (method: string, params: { threadId?: string; processId?: string }): Promise<unknown> => {
    if (method.endsWith("/terminate")) ended.push(params.processId);
    return { data: running.map((id) => ({ itemId: id, processId: id, command: id })) };
  };
  return {
    calls: new ThreadCalls({ call }, "thread", ({ id, status }) => shown.push(`${id} ${status}`)),
    shown,
    ended,
  };
}

test("the end of a turn cancels its own open calls, and leaves those of a subagent alone", async () => {
  const { calls, shown } = callsWith([]);
  calls.note(started("own"));
  calls.noteOfSubagent(started("subagent's"));
  await calls.endTurn(() => false);
  expect(shown).toEqual(["own running", "own cancelled"]);
  expect(calls.find("subagent's")).toMatchObject({ status: "running" });
});

test("Stop spares an earlier turn's command when the next turn is joined after its start", async () => {
  const { calls, ended } = callsWith(["server", "test"]);
  calls.enterTurn("first");
  calls.note(started("server"));
  calls.enterTurn("second");
  await calls.catchUp([started("test")]);
  calls.enterTurn("second");
  await calls.stopWith(async () => undefined);
  expect(ended).toEqual(["test"]);
});
