// The workspace at 1440 by 900, with the keyboard alone.
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { addCrowd } from "../../support/crowd.ts";
import { expectTexts, type Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { freePort } from "../../support/ports.ts";
import { ECHO_SERVER } from "../../support/previews.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { commitFiles, Job, textOf } from "../../support/tasks.ts";
import { waitFor } from "../../support/world.ts";

const DESKTOP = { viewport: { width: 1440, height: 900 }, isMobile: false, hasTouch: false };

const world = sharedWorld({ agents: ["claude"], livedIn: true });
const phones = sharedPhones();

let crowd: Promise<string[]> | undefined;
async function open(): Promise<{ desktop: Phone; folders: string[] }> {
  const folders = await (crowd ??= addCrowd(world()));
  await world().api.history("indexed");
  return { desktop: await phones.paired(world(), DESKTOP), folders };
}

/** Presses Tab, or Shift+Tab, until this has the focus. */
async function tabTo({ page }: Phone, target: Locator, key = "Tab"): Promise<void> {
  await target.waitFor();
  for (let presses = 0; presses < 120; presses++) {
    if (await target.evaluate((element) => element === document.activeElement)) return;
    await page.keyboard.press(key);
  }
  throw new Error(`${key} never reaches ${String(target)}`);
}

async function press(desktop: Phone, target: Locator, key?: string): Promise<void> {
  await tabTo(desktop, target, key);
  await desktop.page.keyboard.press("Enter");
}

function focused({ page }: Phone, target: Locator): Promise<void> {
  return target.and(page.locator(":focus")).waitFor();
}

async function goTo(desktop: Phone, words: string): Promise<void> {
  const { page } = desktop;
  await page.keyboard.press("Control+k");
  await focused(desktop, page.getByRole("combobox"));
  await page.keyboard.type(words);
  await page.locator("[role=option][data-highlighted]", { hasText: words, hasNotText: "Search all" }).waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").waitFor({ state: "detached" });
}

test("a session: start it, watch its diff, comment on it, use its terminal, its shell and its preview", async () => {
  const { desktop, folders } = await open();
  const { page } = desktop;
  const { keyboard } = page;
  const cwd = folders[0]!;
  await commitFiles(world(), cwd, { "cart.js": "const a = 1;\nconst b = 2;\nconst c = 3;\n" });
  await stop(desktop, "desktop overview", page.getByRole("heading", { name: "Since you left" }));

  await keyboard.press("n");
  await focused(desktop, page.getByRole("textbox", { name: "Prompt" }));
  await keyboard.type("hold:work");
  await press(desktop, page.getByRole("button", { name: /^Project: / }));
  await focused(desktop, page.getByRole("combobox"));
  await keyboard.type("shop");
  await keyboard.press("Enter");
  await press(desktop, desktop.button("Model"));
  await focused(desktop, page.getByRole("combobox"));
  await keyboard.type("haiku");
  await keyboard.press("Enter");
  await press(desktop, desktop.button("Mode"));
  await page.getByRole("menu").waitFor();
  await keyboard.type("Edit");
  await keyboard.press("Enter");
  await stop(desktop, "desktop New", desktop.button("Mode: Edit files"));
  await press(desktop, desktop.button("Start"));
  await desktop.replies().getByText("holding work").waitFor();
  const chat = new Chat(world(), page.url().split("/").at(-1)!, cwd);
  expect(await chat.session()).toMatchObject({ cwd, permissionMode: "edit", model: expect.stringContaining("haiku") });

  // What is typed now would be shortcuts anywhere else.
  await focused(desktop, desktop.composer());
  await keyboard.type("write:new.txt");
  await keyboard.press("Enter");
  const side = page.getByRole("region", { name: "Side pane" });
  await side.getByText("No changes").waitFor();
  world().sandbox.writeFile(join(cwd, "cart.js"), "const a = 10;\nconst b = 2;\nconst c = 30;\n");
  world().model.release("work");
  await side.getByRole("article", { name: "new.txt" }).getByText("hello").waitFor();
  await chat.replied("done");

  const lines = side.getByRole("group", { name: /^Lines of cart/ });
  await tabTo(desktop, lines);
  for (const [downs, comment] of [
    [2, "Why ten?"],
    [4, "And thirty?"],
  ] as const) {
    for (let count = 0; count < downs; count++) await keyboard.press("ArrowDown");
    await keyboard.press("Enter");
    await keyboard.type(comment);
    await keyboard.press("Enter");
    await lines.getByText(comment).waitFor();
  }
  await stop(desktop, "desktop chat with comments", desktop.button("2 comments"));
  expect(await side.locator(".lines-split").count()).toBe(0);
  await tabTo(desktop, page.getByRole("separator", { name: "Width of the list" }), "Shift+Tab");
  await keyboard.press("Home");
  await tabTo(desktop, page.getByRole("separator", { name: "Width of the chat" }));
  await keyboard.press("Home");
  await side.locator(".lines-split").waitFor();
  await page.reload();
  await stop(desktop, "desktop diff on two sides", side.locator(".lines-split").getByText("Why ten?"));
  await press(desktop, desktop.button("Send as one message"));
  await desktop.prompts().getByText("Why ten?").waitFor();
  await chat.replied("ok");
  expect((await chat.texts("user")).at(-1)).toBe(
    "cart.js:1\n> +const a = 10;\n\nWhy ten?\n\ncart.js:3\n> +const c = 30;\n\nAnd thirty?",
  );

  await keyboard.press("Escape");
  await keyboard.press("t");
  const keys = page.getByRole("textbox", { name: "Keys for the terminal" });
  const screen = side.getByRole("region", { name: "Terminal screen" });
  await focused(desktop, keys);
  await keyboard.type("typed here!");
  await keyboard.press("Backspace");
  await stop(desktop, "desktop terminal", screen.getByText(/typed.here\s*$/));
  expect(await page.getByRole("group", { name: "Keys", exact: true }).count()).toBe(0);
  await keyboard.press("Control+u");
  await keyboard.press("Control+\\");
  await focused(desktop, desktop.composer());

  await goTo(desktop, "Shell");
  await screen.getByText(/\/shop[#$]/).waitFor();
  await focused(desktop, keys);
  const port = await freePort();
  await keyboard.type(`${ECHO_SERVER} ${port}\n`);
  await stop(desktop, "desktop shell", page.getByRole("link", { name: `Open port ${port}` }));
  await keyboard.press("Control+\\");
  await goTo(desktop, "Preview");
  await page.frameLocator("iframe").getByText('"url":"/"').waitFor();
  await world().api.shells.close(chat.id);
  await chat.close();
}, 400_000);

test("keys lead to what needs you, through the list, and through a search", async () => {
  const { desktop, folders } = await open();
  const { page } = desktop;
  const { keyboard } = page;
  const waiting: Chat[] = [];
  for (const [index, name] of ["one", "two"].entries()) {
    waiting.push(await Chat.launch(world(), "claude", { cwd: folders[index + 1], prompt: `run:touch ${name}` }));
    await waiting[index]!.request("approval");
  }
  const [one, two] = waiting;
  const isOpen = (chat: Chat): Promise<void> => page.locator(`.home [aria-current][href$="${chat.id}"]`).waitFor();
  await stop(desktop, "desktop inbox", page.getByRole("button", { name: /touch two/ }));
  for (const chat of [one!, two!]) {
    await keyboard.press("j");
    await isOpen(chat);
    await focused(desktop, desktop.composer());
    await keyboard.press("Escape");
  }
  await keyboard.press("w");
  await isOpen(one!);
  await stop(desktop, "desktop request", desktop.request().getByText("touch one"));
  await keyboard.press("Escape");
  await keyboard.press("r");
  await press(desktop, desktop.button("Allow", desktop.request()));
  await one!.replied("done");
  await keyboard.press("Alt+Shift+ArrowDown");
  await isOpen(two!);
  await focused(desktop, desktop.composer());

  await keyboard.press("Escape");
  await keyboard.type("/retry");
  const results = page.getByRole("region", { name: "Results" }).getByRole("link");
  await expectTexts(results, Array<RegExp>(5).fill(/retry/));
  await keyboard.press("Escape");
  expect(await page.getByRole("searchbox").inputValue()).toBe("retry");
  await keyboard.press("/");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await keyboard.press(key);
  await results.nth(1).and(page.locator("[aria-current]")).waitFor();
  await focused(desktop, desktop.composer());
  await keyboard.press("Escape");
  await keyboard.press("/");
  await keyboard.press("Control+a");
  await keyboard.type("flags billing\n");
  await page.getByRole("heading", { name: "Remove the old flags (billing)" }).waitFor();

  await keyboard.press("Control+k");
  await stop(desktop, "palette", page.getByRole("option", { name: /^New session/ }));
  await keyboard.press("Escape");
  await goTo(desktop, "Upgrade the router (mobile)");
  await page.getByRole("heading", { name: "Upgrade the router (mobile)" }).waitFor();
  for (const chat of waiting) await chat.close();
}, 300_000);

test("a race of two models: start it, take back a turn of the better one, and keep it", async () => {
  const { desktop, folders } = await open();
  const { page } = desktop;
  const { keyboard } = page;
  const cwd = folders[4]!;
  await goTo(desktop, "New task");
  await focused(desktop, page.getByRole("textbox", { name: "Prompt" }));
  await keyboard.type("write:invoice.txt");
  await press(desktop, page.getByRole("button", { name: /^Project: / }));
  await focused(desktop, page.getByRole("combobox"));
  await keyboard.type("billing\n");
  await press(desktop, desktop.button("Mode"));
  await page.getByRole("menu").waitFor();
  await keyboard.type("Edit\n");
  await press(desktop, desktop.button("Race"));
  await press(desktop, desktop.button("Enter Claude Code again"), "Shift+Tab");
  await press(desktop, desktop.button("Model").last());
  await focused(desktop, page.getByRole("combobox"));
  await keyboard.type("opus\n");
  await tabTo(desktop, page.getByRole("textbox", { name: "Checks" }));
  await keyboard.type("test -f invoice.txt");
  await stop(desktop, "desktop New with a race", desktop.button("Start a race of 2"));
  await press(desktop, desktop.button("Start a race of 2"));

  const cards = page.locator(".race-card");
  await expectTexts(cards, [/Ready[^]*1 of 1/, /Ready[^]*1 of 1/]);
  const { tasks } = await world().api.tasks.compare(page.url().split("/").at(-1)!);
  const best = new Job(world(), tasks[0]!);
  await best.chat.send("write:extra.txt");
  await waitFor("its second turn", async () => (await best.get()).changed?.files === 2);
  await keyboard.press("h");
  await stop(desktop, "desktop overview with a race", page.getByRole("region", { name: "Open tasks" }));
  await keyboard.press("w");
  await page.waitForURL(/\/tasks\/[\w-]+$/);
  if (!page.url().endsWith(best.id)) await keyboard.press("w");
  await stop(desktop, "desktop task", page.getByRole("article", { name: "extra.txt" }));
  await press(desktop, desktop.button("Chat"));
  await focused(desktop, desktop.composer());
  await expectTexts(page.locator(".closing-line"), [/1 file/, /1 file/]);
  await press(desktop, page.locator(".closing-line").last(), "Shift+Tab");
  await press(desktop, page.getByRole("dialog").getByRole("button", { name: /^Restore…/ }));
  await press(desktop, desktop.button("Restore 1 file"));
  await best.where("it to be checked again", ({ state, changed }) => state === "ready" && changed?.files === 1);

  await keyboard.press("Alt+ArrowDown");
  await keyboard.press("Alt+ArrowUp");
  await stop(desktop, "desktop race", desktop.button("Keep…", cards.first()));
  await press(desktop, desktop.button("Keep…", cards.first()));
  await press(desktop, desktop.button("Keep it, and remove 1 other"));
  await page.getByText("Merged into main.").waitFor();
  expect([textOf(cwd, "invoice.txt"), textOf(cwd, "extra.txt")]).toEqual(["hello\n", undefined]);
  expect(await world().api.tasks.list()).toMatchObject([{ taskId: best.id }]);
}, 400_000);
