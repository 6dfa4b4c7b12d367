import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test } from "vitest";
import { isAlive } from "../../../src/platform/processes.ts";
import type { TaskDetail } from "../../../src/protocol/task.ts";
import { expectNoAgent, json, printed, refusal } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { approvedSpec } from "../../support/specs.ts";
import { commitFiles, discardAll, git, Job, textOf } from "../../support/tasks.ts";
import { waitFor } from "../../support/world.ts";

eachAgent(
  ({ world }) => {
    afterEach(({ task }) => (task.result?.state === "fail" ? undefined : discardAll(world())));

    test("false-done, then unsaved-work: the failed criterion shows with its output, and removal lists what it would lose", async () => {
      const cwd = await world().project();
      const spec = await approvedSpec(world().api, cwd, [
        { text: "The README stays", command: "test -f README.md" },
        { text: "The tests pass", command: "echo 2 tests failed >&2; exit 1" },
        { text: "It looks right" },
      ]);
      const job = new Job(
        world(),
        await json<TaskDetail>(world(), ["task", "new", "--spec", spec.id, "say:All done!"], { cwd }),
      );
      const short = job.id.slice(0, 8);
      expect(await job.until("failed")).toMatchObject({
        specId: spec.id,
        reason: "A check failed: The tests pass",
        checks: { total: 2, passed: 1, failed: 1 },
        criteria: [{ result: { outcome: "passed" } }, { result: { exitCode: 1, output: "2 tests failed\n" } }, {}],
      });
      expect([await job.heard("It looks right"), await job.heard("The task is not done")]).toEqual([1, 1]);
      expect(await world().api.specs.get(cwd, spec.id)).toMatchObject({ status: "in progress" });
      expect(await world().cli(["task", "show", short, "--wait"])).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/✓ The README stays\n.*\n✗ The tests pass\n.*\n +2 tests failed/),
      });
      expect(await refusal(world(), 1, ["task", "land", short])).toMatch(/not proved done.*\n.*\n.*--force/);

      await commitFiles(world(), job.chat.cwd, { "saved.txt": "saved\n" });
      job.write("README.md", "edited\n");
      job.write("untracked.txt", "new\n");
      const refused = await refusal(world(), 1, ["task", "remove", short]);
      for (const text of ["README.md", "untracked.txt", "Add saved.txt", "--discard"]) expect(refused).toContain(text);
      expect([textOf(job.chat.cwd, "README.md"), (await job.chat.session()).state]).toEqual(["edited\n", "idle"]);

      rmSync(job.chat.cwd, { recursive: true });
      expect(await job.get()).toMatchObject({
        state: "failed",
        reason: expect.stringContaining("worktree was deleted"),
      });
      expect(await refusal(world(), 1, ["task", "remove", short])).toContain("Add saved.txt");
      await world().api.tasks.retry(job.id);
      await job.where("the checks to fail again", ({ reason }) => reason?.startsWith("A check failed"));
      expect(textOf(job.chat.cwd, "saved.txt")).toBe("saved\n");

      await printed(world(), ["task", "remove", short, "--discard"]);
      await expectNoAgent(world());
      expect([await git(world(), cwd, "branch"), existsSync(job.chat.cwd)]).toEqual(["* main\n", false]);
      expect(await job.heard("All done!")).toBe(2);
      expect(await job.chat.session()).toMatchObject({ title: spec.title, project: { path: cwd } });
      expect(await world().api.specs.get(cwd, spec.id)).toMatchObject({ status: "approved" });
    });

    test("a task outlives kill -9 of the daemon while it is made, approved, set up, worked on, checked and landed", async () => {
      const { api, home, sandbox, model } = world();
      /** A command that notes its process, and holds until the test lets it go. */
      const gate = (name: string) =>
        `echo $$ >> ${home}/${name}.pids; until [ -e ${home}/${name}.go ]; do sleep 0.05; done`;
      const pids = (name: string) => (textOf(home, `${name}.pids`) ?? "").split("\n").filter(Boolean).map(Number);
      const restart = async () => {
        await world().killDaemon();
        await world().startDaemon();
      };
      const killIn = async (name: string) => {
        const first = await waitFor(`the step ${name}`, () => pids(name)[0]);
        await restart();
        return { first, go: () => sandbox.writeFile(join(home, `${name}.go`), "") };
      };
      const cwd = await world().project();
      const setup = `${gate("setup")}; touch set-up.txt`;
      await commitFiles(world(), cwd, {
        ".codetap.json": JSON.stringify({ setup }),
        ".gitattributes": "README.md filter=slow\n",
      });
      await git(world(), cwd, "config", "filter.slow.smudge", `${gate("checkout")}; cat`);
      sandbox.writeFile(join(cwd, ".git/hooks/pre-commit"), `#!/bin/sh\n${gate("commit")}\n`, 0o755);

      const body = { id: "once", cwd, brief: "hold:turn", checks: [gate("check")] };
      const cutOff = api.tasks.create(body).catch(() => "cut off");
      (await killIn("checkout")).go();
      expect(await cutOff).toBe("cut off");
      const job = new Job(world(), await api.tasks.create(body));
      const request = await job.chat.request("approval");
      await restart();
      expect(await job.chat.request("approval")).toEqual(request);
      expect([request.tool?.input, pids("setup")]).toEqual([setup, []]);
      await api.answer(request.id, { option: "allow" });

      const setUp = await killIn("setup");
      await waitFor("the set-up that was cut off to end", () => !isAlive(setUp.first));
      setUp.go();
      await job.chat.item("its stream", (item) => item.kind === "assistant" && item.text.includes("holding"));
      job.write("work.txt", "");
      await world().killDaemon();
      model.release("turn");
      await world().startDaemon();

      const check = await killIn("check");
      expect(await job.get()).toMatchObject({ state: "checking" });
      await waitFor("the check that was cut off to end", () => !isAlive(check.first));
      check.go();
      await job.until("ready");
      const landing = api.tasks.land(job.id).catch(() => "cut off");
      (await killIn("commit")).go();
      expect(await landing).toBe("cut off");
      await job.until("landed");

      expect(await git(world(), cwd, "log", "--format=%s", "--name-only", "-1")).toBe("hold:turn\n\nwork.txt\n");
      expect([await git(world(), cwd, "rev-list", "--count", "main"), await job.heard("hold:turn")]).toEqual([
        "3\n",
        1,
      ]);
      expect(await api.tasks.list(cwd)).toHaveLength(1);
      await api.tasks.remove(job.id);
    });
  },
  { config: { tasks: { returns: 1 } } },
);
