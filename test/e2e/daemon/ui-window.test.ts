import { expect, onTestFinished, test } from "vitest";
import { makePrivateFolder } from "../../../src/platform/files.ts";
import { findHome } from "../../../src/platform/home.ts";
import { isAlive } from "../../../src/platform/processes.ts";
import { runProgram } from "../../../src/platform/programs.ts";
import { Terminal } from "../../../src/platform/tmux/terminal.ts";
import { Tmux } from "../../../src/platform/tmux/tmux.ts";
import { waitFor } from "../../support/wait.ts";
import { scratchFolder } from "../../unit/scratch.ts";

test("a UI that is replaced while it draws ends, and tmux and the agent live on", async () => {
  const folder = scratchFolder();
  const [home, env] = [findHome({ CODETAP_HOME: folder }), { HOME: folder, PATH: process.env.PATH!, LANG: "C.UTF-8" }];
  makePrivateFolder(home.run);
  const tmux = await Tmux.find(home, env);
  await tmux.createSession("one", ["sleep", "600"]);
  const ends: unknown[] = [];
  const terminal = await Terminal.open(tmux, "one", folder, { changed() {}, ended: (death) => ends.push(death) });
  onTestFinished(async () => {
    await terminal.kill();
    await runProgram(tmux.program("kill-server"));
  });

  const pids: number[] = [];
  for (let round = 0; round < 30; round++) {
    await terminal.runUi({ argv: ["sh", "-c", `while :; do echo "UI ${round} is $$."; done`], cwd: folder, env });
    const says = new RegExp(`UI ${round} is (\\d+)\\.`);
    pids.push(Number(await terminal.until(({ lines }) => says.exec(lines.join("\n"))?.[1], 30_000)));
  }
  await waitFor("the earlier UIs to end", () => !pids.slice(0, -1).some(isAlive));
  expect([ends, isAlive(terminal.pid!), isAlive(pids.at(-1)!)]).toEqual([[], true, true]);
});
