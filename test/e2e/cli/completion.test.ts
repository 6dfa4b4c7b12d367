import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findExecutable } from "../../../src/platform/programs.ts";
import { Chat } from "../../support/chat.ts";
import { printed, putOnPath, refusal } from "../../support/commands.ts";
import { sharedWorld } from "../../support/shared-world.ts";

const world = sharedWorld({ agents: ["claude"], start: false });

/** Each shell with no start-up file of its own, and the line that the help gives for it. */
const SHELLS = [
  { name: "bash", args: ["--norc"], load: 'eval "$(codetap completion bash)"' },
  { name: "zsh", args: ["-f"], load: 'autoload compinit; compinit -u; eval "$(codetap completion zsh)"' },
  { name: "fish", args: ["--no-config"], load: "codetap completion fish | source" },
].flatMap((shell) => {
  const path = findExecutable(shell.name, process.env.PATH);
  return path ? [{ ...shell, path }] : [];
});

test("the script has every command, is for the user's shell by default, and starts no daemon", async () => {
  const commands = (await printed(world(), ["--help"])).split(/Commands:|Examples:/)[1]!.match(/^ {2}(?!help )\w+/gm)!;
  const script = await printed(world(), ["completion"]);
  for (const name of commands) expect(script).toContain(`'codetap ${name.trim()}') words=`);
  expect(script).not.toMatch(/guard|--service/);
  expect(await refusal(world(), 2, ["completion"], { env: { SHELL: "/bin/csh" } })).toContain("bash, zsh, fish");
  await world().cli(["completion", "--sessions"]);
  expect(existsSync(world().codetapHome)).toBe(false);
});

describe("in each shell that is installed", () => {
  test.each(SHELLS)("Tab in $name completes commands, flags, their values and live sessions", async (shell) => {
    putOnPath(world());
    await printed(world(), ["-A"]);
    const chat = await Chat.launch(world(), "claude");
    const desk = await world().terminal([shell.path, ...shell.args]);
    await desk.type(`${shell.load}; echo loaded-$USER\r`);
    await desk.waitFor(`loaded-${world().env.USER}`);
    // The mark shows that the shell has taken the word, and not just suggested it.
    await desk.type("codetap --json service uni\t--j\t#1");
    await desk.waitFor("codetap --json service uninstall --json #1");
    await desk.type("\x15codetap new --ada\tg\t--mode y\t#2");
    await desk.waitFor("codetap new --adapter gemini --mode yolo #2");
    await desk.type("\x15codetap att\t\t#3");
    await desk.waitFor(`codetap attach ${chat.id.slice(0, 8)} #3`);
    await desk.close();
    await chat.close();
  });
});
