import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { launchFiles, openStream } from "../../support/wire.ts";
import { waitFor } from "../../support/world.ts";

const world = sharedWorld({ agents: ["claude", "copilot"], livedIn: true });
const phones = sharedPhones();

test("the shell has the session's folder and variables, survives the daemon, and its output can be quoted", async () => {
  const cwd = await world().project("shop");
  const chat = await Chat.start(world(), "claude", { cwd });
  await chat.say("on the screen");
  const phone = await phones.inChat(chat);
  const { page } = phone;
  const screen = page.getByRole("region", { name: "Terminal screen" });
  const run = async (command: string): Promise<void> => {
    await page.getByRole("textbox", { name: "Command" }).fill(command);
    await phone.button("Run").tap();
  };

  await phone.button("Terminal").tap();
  await stop(phone, "the agent's terminal", screen.getByText(/on.the.screen/));
  const [frame, drawn] = [await screen.boundingBox(), await screen.locator(".xterm-screen").boundingBox()];
  expect(Math.min(drawn!.width / frame!.width, drawn!.height / frame!.height)).toBeGreaterThan(0.93);
  expect(await world().tmux.run(["list-panes", "-a", "-F", "#{pane_width}"])).toMatch(/^60$/m);

  await page.getByRole("link", { name: "Shell" }).tap();
  await screen.getByText(/\/shop[#$]/).waitFor();
  await run("KEPT=yes; echo early");
  await screen.getByText("early", { exact: true }).waitFor();
  await world().killDaemon();
  await world().startDaemon();
  await page.reload();
  await screen.getByText("early", { exact: true }).waitFor();
  const command = 'echo "$KEPT $PROJECT_NAME @$(basename $PWD) [$CODETAP_LAUNCH]"';
  await run(command);
  await stop(phone, "shell", screen.getByText(/yes.shop.@shop.\[\]/));
  await phone.button("Output").tap();
  await stop(phone, "the shell's output", phone.button("Quote in the chat"));
  await phone.button("Quote in the chat").tap();
  expect(await phone.composer().inputValue()).toMatch(
    /^```\n[^\n]*echo "\$KEPT[^\n]*\nyes shop \\@shop \[\]\n```\n\n$/,
  );
  await waitFor("the agent's pane to grow again", async () =>
    /^100$/m.test(await world().tmux.run(["list-panes", "-a", "-F", "#{pane_width}"])),
  );

  await phone.send("!touch typed");
  await chat.replied("ok");
  expect([chat.has("typed"), chat.modelSaw("!touch typed")?.at(-1)]).toEqual([false, "!touch typed"]);

  const token = readFileSync(launchFiles(world())[0]!, "utf8");
  const agent = world().apiWith(token);
  const { open, press, output } = agent.shells;
  for (const attempt of [open, output, (id: string) => press(id, { text: "x" })])
    await expect(attempt(chat.id)).rejects.toMatchObject({ code: "forbidden" });
  const stream = await openStream(world(), { token });
  stream.send({ type: "terminal", sessionId: chat.id, shell: true });
  await waitFor("a heartbeat", () => stream.frames.some(({ type }) => type === "heartbeat"));
  expect(stream.frames.filter(({ type }) => type === "terminal")).toEqual([]);
  await chat.close();
});

test("an agent with no terminal has a shell too, which can be ended and started again", async () => {
  const chat = await Chat.start(world(), "copilot");
  const phone = await phones.inChat(chat);
  await phone.button("Shell").tap();
  const prompt = phone.page.getByRole("region", { name: "Terminal screen" }).getByText(/project-\d+[#$]/);
  await prompt.waitFor();
  await phone.page.getByRole("textbox", { name: "Command" }).fill("exit");
  await phone.button("Run").tap();
  await phone.button("Start another").tap();
  await prompt.waitFor();
  await chat.close();
});
