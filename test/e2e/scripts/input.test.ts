import { once } from "node:events";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { named } from "../../support/agents.ts";
import { describeAgents } from "../../support/each-agent.ts";
import type { RunResult } from "../../support/sandbox.ts";
import { waitFor } from "../../support/world.ts";

describeAgents([named("claude")], ({ world, start }) => {
  /** In the script, "$@" is `codetap`. */
  const shell = async (script: string): Promise<RunResult> =>
    world().sandbox.run(["sh", "-c", script, "sh", ...world().codetap], { cwd: await world().project() });
  const lastPrompt = (): string | undefined => world().model.requests.at(-1)?.prompts.at(-1);

  test.each([
    ["a pipe that is slower than our patience with a silent caller", `(sleep 12; echo say:é) | "$@" run Review this`],
    ["a file in UTF-16", `printf '\\377\\376s\\0a\\0y\\0:\\0\\351\\0' >in; "$@" run Review this <in`],
  ])("%s joins the prompt", async (_, script) => {
    expect(await shell(script)).toEqual({ code: 0, stdout: "é\n", stderr: "" });
    expect(lastPrompt()).toBe("Review this\n\nsay:é");
  });

  test("piped input joins a message", async () => {
    const chat = await start();
    expect(await shell(`echo say:sent | "$@" send ${chat.id} --wait Look`)).toMatchObject({
      code: 0,
      stdout: "sent\n",
    });
    expect(lastPrompt()).toContain("Look\n\nsay:sent");
  });

  test("endless input is refused", async () => {
    const refusal = { code: 1, stderr: expect.stringContaining("longer than 1,000,000 characters") };
    expect(await shell(`yes | "$@" run Review`)).toMatchObject(refusal);
  });

  test("a silent stdin is left out with a word, and input that then comes fails the run", async () => {
    const cwd = await world().project();
    const silent = world().sandbox.spawn([...world().codetap, "run", "say:alone"], "pipe", { cwd });
    expect(await Promise.all([text(silent.stdout!), text(silent.stderr!), once(silent, "exit")])).toEqual([
      "alone\n",
      expect.stringContaining("Nothing came on stdin"),
      [0, null],
    ]);

    const late = world().sandbox.spawn([...world().codetap, "run", "mute:late"], "pipe", { cwd });
    const ended = Promise.all([text(late.stderr!), once(late, "exit")]);
    await waitFor("the model call", () => lastPrompt() === "mute:late");
    late.stdin?.write("the diff");
    expect(await ended).toEqual([expect.stringMatching(/too late[^]*\[cancelled]/), [1, null]]);
  });
});
