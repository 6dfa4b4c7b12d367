// One walk through every screen and sheet at 360 px. With SCREENSHOTS=FOLDER it leaves a picture of each stop there.
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { audit } from "../../support/audit.ts";
import { INSECURE_HOST } from "../../support/browser.ts";
import { Chat } from "../../support/chat.ts";
import type { Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedPushService } from "../../support/push-service.ts";
import { Relay } from "../../support/relay.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { stop } from "../../support/stops.ts";
import { Tray } from "../../support/tray.ts";
import { png } from "../../support/uploads.ts";

const SMALL = { viewport: { width: 360, height: 640 } };
const LONG = "a-name-that-is-far-too-long-for-one-line-of-a-small-phone";
const REPLY = [
  `# Done\n\nSee [the guide](https://example.com) and \`${LONG}\`.`,
  "- [x] one\n- [ ] two\n\n> Quoted",
  `\`\`\`ts\n// Why\nexport const total = sum("${LONG}", 42);\n\`\`\``,
  `| File | State |\n| --- | --- |\n| ${LONG.replaceAll("-", "_")} | new |`,
].join("\n\n");

const service = await sharedPushService();
const world = sharedWorld({
  agents: ["claude"],
  env: { ...service.env, CODETAP_PASSWORD: "a made-up password" },
  config: { allowedHosts: [INSECURE_HOST] },
});
const phones = sharedPhones();

let started: Promise<Chat> | undefined;
function sharedChat(): Promise<Chat> {
  return (started ??= world()
    .project(LONG)
    .then((cwd) => Chat.start(world(), "claude", { cwd })));
}

/** Opens a sheet, audits it once it shows `text`, and closes it. */
async function sheet(phone: Phone, name: string, opener: Locator, text: string | RegExp): Promise<void> {
  const dialog = phone.page.getByRole("dialog");
  await opener.first().tap();
  await stop(phone, name, dialog.getByText(text));
  await dialog.getByRole("button", { name: /^(Done|Cancel)$/ }).tap();
  await dialog.waitFor({ state: "detached" });
}

test("the audit finds each kind of fault", async () => {
  const { page } = await phones.blank(world().url, SMALL);
  await page.setContent(`<meta name="viewport" content="width=device-width"><style>
    @media (prefers-color-scheme: dark) { p { color: #222; background: #111 } }
    </style><button>Tiny</button><div style="overflow: auto"><p style="width: 500px">Wide</p></div>`);
  const faults = (await audit(page)).join("\n");
  for (const fault of [/px: <button>Tiny/, /scrolls sideways: <div/, /dark, color-contrast/])
    expect(faults).toMatch(fault);
  expect(faults).not.toMatch(/light, color-contrast/);
});

test("getting in, on an insecure origin", async () => {
  const origin = world().url.replace("127.0.0.1", INSECURE_HOST);
  const phone = await phones.blank(origin, SMALL);
  const { page } = phone;
  await page.goto(`${origin}/pair#wrong`);
  await stop(phone, "sign-in", page.getByLabel("Password"));
  await page.getByRole("textbox", { name: "Pairing code" }).fill((await world().api.createPairing()).code);
  await phone.button("Pair").tap();
  await stop(phone, "empty home", page.getByText("No sessions yet"));
  await page.getByRole("link", { name: "How to fix it" }).tap();
  await stop(phone, "insecure settings", page.getByText("Turn on HTTPS"));
  await page.goto(`${origin}/s/none`);
  await stop(phone, "no such session", phone.button("Try again"));
  await page.goto(`${origin}/s/none/nothing`);
  await stop(phone, "no such page", page.getByText("No such page"));
});

test("a chat, its requests and its sheets", async () => {
  const chat = await sharedChat();
  const phone = await phones.inChat(chat, SMALL);
  const { page } = phone;
  await stop(phone, "empty chat", phone.composer());
  await phone.send(`write:${LONG}.ts`);
  await stop(phone, "edit approval", phone.request().getByText("hello"));
  await phone.answer("Allow");
  await chat.replied("done");
  await phone.send("ask");
  await stop(phone, "question", phone.request().getByText("Blue"));
  await phone.send("Two lines\nthink:what waits");
  await stop(phone, "queued message", phone.button("Edit", phone.pending()));
  await sheet(phone, "edit message", phone.button("Edit", phone.pending()), "Edit message");
  await phone.button("Edit", phone.pending()).tap();
  const edited = phone.page.getByRole("textbox", { name: "Edited message" });
  expect(await edited.evaluate((box) => box.scrollHeight - box.clientHeight)).toBe(0);
  await phone.button("Cancel", phone.page.getByRole("dialog")).tap();
  await phone.request().getByRole("radio", { name: "Blue" }).check();
  await world().api.answer((await chat.request("question")).id, { option: "submit", answers: [{ choices: ["Blue"] }] });
  await chat.replied("what waits");
  await phone.tools().first().getByRole("button").first().tap();
  await stop(phone, "open tool call", phone.tools().getByText("hello"));
  await phone.send(`say:${REPLY.replaceAll("\n", "\\n")}`);
  await stop(phone, "reply", phone.replies().getByRole("table"));
  await chat.until("idle");

  await page.getByRole("log").evaluate((log) => log.scrollTo(0, 0));
  await page.getByRole("button", { name: /^Finished in.*1 file/ }).tap();
  await stop(phone, "turn", page.getByText("See its changes"));
  await page.getByRole("button", { name: /^See its changes/ }).tap();
  await stop(phone, "turn's changes", page.getByText("are not recorded"));
  await phone.button("Restore…").tap();
  await stop(phone, "restore", phone.button("Restore 1 file"));
  await phone.button("Restore 1 file").tap();
  await stop(phone, "restored", phone.button("Undo"));

  await sheet(phone, "session menu", phone.button("More"), "Close session");
  await sheet(phone, "model and mode", page.getByRole("button", { name: /^Model and mode/ }), /Sonnet/i);
  await sheet(phone, "trim", page.getByRole("button", { name: /context: trim$/ }), /call|othing/);
  await sheet(phone, "add", phone.button("Add"), "Saved prompts");
  await phone.button("Add").tap();
  await sheet(phone, "send later", phone.button("Send later"), "Write the message first");
  await phone.composer().fill("/");
  await stop(phone, "commands", page.getByText("/clear"));
  await phone.composer().fill("@READ");
  await stop(phone, "files to mention", page.getByText("README.md"));
  await phone.composer().fill("Look at a picture");
  await phone.button("Add").tap();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), phone.button("Pictures").tap()]);
  await chooser.setFiles({ name: `${LONG}.png`, mimeType: "image/png", buffer: png(64) });
  await stop(phone, "attached picture", page.getByRole("list", { name: "Attached files" }));
  await phone.button("Send").tap();
  await chat.replied("ok");
  await sheet(phone, "picture", phone.prompts().getByRole("button", { name: "Picture" }), /Picture/);
}, 300_000);

test("the terminal", async () => {
  const phone = await phones.inChat(await sharedChat(), SMALL);
  await phone.send('say:```ts\\nconst colour = "red";\\n```\\nIn colour');
  await phone.button("Terminal").tap();
  await stop(phone, "terminal", phone.page.locator(".xterm-rows > div", { hasText: /^\s*In\scolour/ }));
});

test("changes and files", async () => {
  const chat = await sharedChat();
  world().sandbox.writeFile(join(chat.cwd, "README.md"), "# Changed\n");
  world().sandbox.writeFile(join(chat.cwd, "cart.ts"), `// Why\nexport const total = sum("${LONG}", 42);\n`);
  const phone = await phones.inChat(chat, SMALL);
  const { page } = phone;
  await phone.button("Changes").tap();
  await stop(phone, "changes", page.locator(".syntax-keyword"));
  await sheet(phone, "commit", phone.button("Commit…"), "cart.ts");
  await page.getByRole("article", { name: "cart.ts" }).getByText("export").tap();
  await stop(phone, "picked line", phone.button("Quote"));
  await phone.button("Discard", page.getByRole("article", { name: "README.md" })).tap();
  await stop(phone, "discarded", phone.button("Undo"));
  await phone.button("Undo").tap();
  await page.getByRole("radio", { name: "Session start" }).check();
  await stop(phone, "since the session began", page.getByRole("article", { name: "README.md" }).getByText("Changed"));
  await page.goto(`${world().url}/s/${chat.id}/files`);
  await stop(phone, "folder", page.getByRole("link", { name: "cart.ts" }));
  await page.getByRole("link", { name: "cart.ts" }).tap();
  await stop(phone, "file", page.locator(".syntax-keyword"));
});

test("forks", async () => {
  const chat = await sharedChat();
  await chat.say("to be forked");
  const phone = await phones.inChat(chat, SMALL);
  const dialog = phone.page.getByRole("dialog");
  await phone.button("Edit or fork").last().tap();
  await stop(phone, "a prompt's actions", dialog.getByText("Copy the prompt"));
  await sheet(
    phone,
    "edit and send again",
    dialog.getByText("Edit and send again…"),
    "The edited prompt goes to a fork",
  );
  await phone.button("More").tap();
  await dialog.getByText("Fork…").tap();
  await dialog.getByRole("radio", { name: "A worktree of its own" }).check();
  await stop(phone, "fork", phone.button("Fork"));
  await phone.button("Fork").tap();
  await stop(phone, "a fork's chat", phone.page.getByText("Forked from"));
  await phone.button("More").tap();
  await dialog.getByText("Remove its worktree…").tap();
  await stop(phone, "remove a worktree", dialog.getByRole("button", { name: /remove$/i }));
  const [made] = await world().api.forks.worktrees();
  await world().api.forks.removeWorktree(made!.sessionId, { discard: true });
});

test("Home, a new session and Settings", async () => {
  const [chat, relay] = await Promise.all([sharedChat(), Relay.to(world().url)]);
  const phone = await phones.paired(world(), { ...SMALL, origin: relay.url });
  const { page } = phone;
  await Tray.turnOn(phone, service);
  await stop(phone, "settings", page.getByText("signed in"));
  await page.getByRole("radio", { name: "System" }).scrollIntoViewIfNeeded();
  await stop(phone, "end of settings", page.getByText("signed in"));
  await sheet(phone, "pair a device", phone.button("Pair a device"), "Copy");
  await sheet(phone, "revoke", page.getByRole("button", { name: /^Revoke / }), "must be paired again");

  await chat.send(`run:touch ${LONG}`);
  await phone.button("Back").tap();
  await stop(phone, "inbox", phone.request().getByText(`touch ${LONG}`));
  await phone
    .request()
    .getByRole("button", { name: /reason/ })
    .tap();
  await stop(phone, "deny with a reason", phone.request().getByRole("textbox"));
  await chat.close();
  await sheet(phone, "project filter", phone.button("Project"), LONG);
  await sheet(phone, "agent filter", phone.button("Agent"), "Claude Code");
  await page.getByRole("searchbox").fill("touch");
  await stop(phone, "search", page.getByRole("region", { name: "Results" }));
  await page.getByRole("region", { name: "Results" }).getByRole("link").first().tap();
  await stop(phone, "saved session", phone.button("Resume"));
  await expect.poll(() => phone.tools().last().innerText()).not.toContain("running");

  await page.goto(`${relay.url}/usage`);
  await stop(phone, "usage", page.getByRole("slider", { name: "Tokens by day" }));

  await page.goto(`${relay.url}/new`);
  await stop(phone, "new session", page.getByRole("radio", { name: "Claude Code" }));
  await sheet(phone, "projects", page.getByRole("button", { name: /^Project: / }), LONG);
  await sheet(phone, "models", phone.button("Model"), "The agent's default");
  await sheet(phone, "folders", phone.button("Browse folders"), "Use this folder");
  await phone.button("Back").tap();
  await page.getByRole("region", { name: "Recent" }).waitFor();
  relay.cut();
  await stop(phone, "offline", phone.banner("Offline"));
}, 300_000);

test("the list beside a chat and beside Settings, on a desktop", async () => {
  const desktop = await phones.inChat(await sharedChat(), {
    viewport: { width: 1200, height: 800 },
    isMobile: false,
    hasTouch: false,
  });
  await stop(desktop, "desktop chat", desktop.page.getByRole("region", { name: "Recent" }));
  await desktop.button("Settings").click();
  await stop(desktop, "desktop settings", desktop.page.getByText("signed in"));
  await desktop.page.keyboard.press("h");
  await stop(desktop, "desktop home", desktop.page.getByText("Since you left"));
});
