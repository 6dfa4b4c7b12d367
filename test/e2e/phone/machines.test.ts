// One app for two daemons.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Locator } from "playwright-core";
import { afterEach, describe, expect, test } from "vitest";
import { Chat } from "../../support/chat.ts";
import { json, printed } from "../../support/commands.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { saveConversation } from "../../support/history.ts";
import { joinWorld, leaveAll, linkTo, machineIn } from "../../support/machines.ts";
import { expectTexts } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedPushService } from "../../support/push-service.ts";
import { Relay } from "../../support/relay.ts";
import { sharedWorld } from "../../support/shared-world.ts";
import { SSH, sshBetween } from "../../support/sshd.ts";
import { stop } from "../../support/stops.ts";
import { Tray } from "../../support/tray.ts";
import { png } from "../../support/uploads.ts";
import { waitFor } from "../../support/wait.ts";

const service = await sharedPushService();
const front = sharedWorld({ agents: [], env: service.env });
const phones = sharedPhones();
afterEach(() => leaveAll(front()));

eachAgent(({ agent, displayName, world: far, shared }) => {
  const WAYS = {
    async HTTP(): Promise<Relay> {
      const relay = await Relay.to(far().url);
      await json(front(), ["machines", "add", await linkTo(far(), relay.url), "--name", "build"]);
      return relay;
    },
    async ssh(): Promise<Relay> {
      const relay = await sshBetween(front(), far());
      await json(front(), ["machines", "add", "--ssh", SSH.good, "--name", "build"]);
      return relay;
    },
  };

  test.each(["HTTP", "ssh"] as const)(
    "over %s, an approval is answered across a cut and restored link",
    async (way) => {
      const [chat, relay, phone] = await Promise.all([shared(), WAYS[way](), phones.paired(front())]);
      await chat.send(`run:touch over-${way}`);
      await expectTexts(phone.request(), [new RegExp(`\\bbuild · project[^]*touch over-${way}`)]);
      await expect.poll(() => phone.page.title(), { timeout: 45_000 }).toBe("(1) CodeTap");

      relay.cut();
      await phone.banner("build · Offline").waitFor();
      await expectTexts(phone.request(), [/build \(offline\)/]);
      await phone.answer("Allow");
      await phone.request().getByRole("alert").getByText("build cannot be reached").waitFor();
      expect(chat.has(`over-${way}`)).toBe(false);

      relay.restore();
      await phone.banner("build · Offline").waitFor({ state: "hidden" });
      await phone.answer("Allow");
      await expectTexts(phone.request(), []);
      await chat.tool(`over-${way}`);
      await chat.until("idle");
      expect(chat.has(`over-${way}`)).toBe(true);
      await phone.page.getByRole("region", { name: "New", exact: true }).getByRole("link").tap();
      await chat.sessionWhere("it to be read there", ({ unread }) => !unread);
    },
  );

  test("the front's one subscription brings its news and requests, also one raised while it was cut off", async () => {
    const [chat, relay, phone] = await Promise.all([shared(), WAYS.HTTP(), phones.paired(front())]);
    const tray = await Tray.turnOn(phone, service);
    await tray.offerAllow();
    await phone.setHidden(true);
    await chat.send("run:touch pushed");
    await tray.expectShowing([{ title: expect.stringMatching(/^build · project/), body: "touch pushed" }]);
    await tray.expectBadge(1);
    await tray.tap("allow");
    await tray.expectShowing([{ title: expect.stringMatching(/^build · .*Finished$/) }]);
    await tray.expectBadge(0);
    expect(chat.has("pushed")).toBe(true);

    relay.cut();
    await chat.send("run:touch later");
    const { id } = await chat.request("approval");
    relay.restore();
    await tray.mailbox.waitFor(/touch later/);
    expect(tray.mailbox.messages.filter(({ type }) => type === "clear")).toEqual([]);
    expect(tray.mailbox.shown.filter(({ body }) => body.includes("touch pushed") && !body.includes("\n"))).toHaveLength(
      1,
    );
    expect(await printed(front(), ["inbox"])).toMatch(new RegExp(`build · ${agent} · project[^]*touch later`));
    await printed(front(), ["answer", id.slice(0, 8), "allow"]);
    await chat.tool("later");
    await tray.expectShowing([{ title: expect.stringMatching(/Finished$/) }]);
    await tray.tap();
    await phone.page.waitForURL(new RegExp(`/m/\\w+/s/${chat.id}$`));
    await chat.until("idle");
  });

  test("New starts a session there, and what is sent across a cut link arrives once", async () => {
    const [relay, phone, cwd] = await Promise.all([WAYS.HTTP(), phones.paired(front()), far().project("shop")]);
    const { page } = phone;
    await page.getByRole("link", { name: "New session" }).tap();
    await page.getByRole("group", { name: "Machine" }).getByRole("radio", { name: "build" }).click();
    await phone.button("Browse folders").tap();
    await page.getByRole("textbox", { name: "Folder path" }).fill(cwd);
    await phone.button("Use this folder").tap();
    await page.getByRole("dialog").waitFor({ state: "hidden" });
    await stop(phone, "machines: new", page.getByRole("radio", { name: displayName, checked: true }));
    await phone.button("Start").tap();
    await page.waitForURL(/\/m\/\w+\/s\/[^/]+$/);
    const chat = new Chat(far(), page.url().split("/").at(-1)!, cwd);
    await chat.until("idle");

    const post = /^POST \S+\/messages$/;
    const lost = relay.loseReplyTo(post);
    await phone.send("say:once");
    await lost;
    await phone.banner("build is offline").waitFor();
    await phone.send("say:next");
    await chat.replied("once");
    await page.reload();
    await expectTexts(phone.pending(), [/^say:once\s+Sending/, /^say:next\s+Not sent yet/]);
    await stop(phone, "machines: offline chat", phone.banner("build is offline"));
    relay.restore();
    await expectTexts(phone.replies(), ["once", "next"]);
    await expectTexts(phone.pending(), []);
    expect(relay.requests.filter((line) => post.test(line))).toHaveLength(3);
    expect(chat.modelSaw("say:next")).toEqual(["say:once", "say:next"]);

    const picture = png(40);
    await phone.button("Add").tap();
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), phone.button("Pictures").tap()]);
    await chooser.setFiles({ name: "a.png", mimeType: "image/png", buffer: picture });
    await phone.send("say:seen");
    await phone.prompts().filter({ hasText: "say:seen" }).waitFor();
    const { uploads } = far().paths;
    const stored = readdirSync(uploads, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith("a.png"));
    expect(stored.map((path) => readFileSync(join(uploads, path)))).toEqual([picture]);
    await phone.button("Terminal").tap();
    await page.locator(".xterm-rows").getByText("seen").first().waitFor();
    await phone.button("Back").tap();
    await phone.composer().waitFor();
  });
});

describe("the other screens", () => {
  const far = sharedWorld({ agents: ["claude"] });

  test("one list and search cover both; Settings joins and removes, and names a revoked token", async () => {
    const [here, there] = await Promise.all([front().project(), far().project()]);
    saveConversation(front(), "codex", here, { prompt: "walrus at home", reply: "yes" });
    saveConversation(far(), "claude", there, { prompt: "walrus abroad", reply: "yes" });
    const phone = await phones.paired(front(), { viewport: { width: 360, height: 640 } });
    const { page } = phone;
    await phone.openSettings();
    await phone.button("Join a machine").tap();
    await page.getByRole("textbox", { name: "Pairing link" }).fill(`${far().url}/pair#USED`);
    await phone.button("Join").tap();
    await stop(phone, "machines: join", page.getByText("used already"));
    await page.getByRole("textbox", { name: "Pairing link" }).fill(await linkTo(far()));
    await phone.button("Join").tap();
    const section = page.getByRole("region", { name: "Machines" });
    await section.getByText("Online").waitFor();
    await joinWorld(front(), far(), "build");

    await page.goto(front().url);
    await page.getByRole("searchbox").fill("walrus");
    const rows = page.getByRole("region", { name: "Results" }).getByRole("link");
    await expect
      .poll(
        async () => (await rows.allInnerTexts()).toSorted((a, b) => +b.includes("abroad") - +a.includes("abroad")),
        { timeout: 45_000 },
      )
      .toEqual([
        expect.stringMatching(/\nbuild · project.*\nwalrus abroad/),
        expect.stringMatching(/\nproject.*\nwalrus at home/),
      ]);
    await rows.filter({ hasText: "abroad" }).tap();
    await expectTexts(phone.prompts(), ["walrus abroad"]);

    for (const { id } of await far().api.devices()) await far().api.revokeDevice(id);
    await machineIn(front(), "build", "revoked");
    await phone.banner("It has revoked this machine's token").waitFor();
    await page.goto(front().url);
    await stop(phone, "machines: home", phone.banner("build · Access revoked"));
    await phone.banner("build · Access revoked").getByRole("link").tap();
    await section.scrollIntoViewIfNeeded();
    await stop(phone, "machines: settings", section.getByText("Join it again"));
    await phone.button("Remove build").tap();
    await phone.button("Remove").tap();
    await expectTexts(section.getByRole("listitem"), []);
    await phone.button("Back").tap();
    await expectTexts(page.getByRole("link", { name: /project-\d/ }), [/\nproject-\d/]);
  });

  test("a spec is approved there, and its task is started, checked, reviewed and landed", async () => {
    const [phone, cwd] = await Promise.all([phones.paired(front()), far().project("store")]);
    const criteria = [{ text: "The form exists", command: "test -f form.html" }];
    await Promise.all([
      joinWorld(front(), far(), "build"),
      far().api.specs.create({ cwd, title: "Sign in", criteria }),
    ]);
    saveConversation(far(), "claude", cwd, { prompt: "So that it is the newest project", reply: "yes" });
    await waitFor("the project", async () => (await far().api.projects())[0]?.path === cwd);
    const { page } = phone;
    const link = (name: string | RegExp): Locator => page.getByRole("link", { name, exact: true });
    const textbox = (name: string): Locator => page.getByRole("textbox", { name, exact: true });

    await link("Specs").tap();
    await page.getByRole("radio", { name: "build", exact: true }).click();
    await stop(phone, "machines: specs", link(/^Sign in/));
    await link(/^Sign in/).tap();
    await phone.button("Approve…").tap();
    await phone.button("Approve").tap();
    await link("Start a task").tap();
    await page.getByRole("radio", { name: /^Sign in/, checked: true }).waitFor();
    await textbox("Prompt").fill("run:touch form.html");
    await phone.button("Start").tap();
    await phone.answer("Allow");
    await page.getByRole("region", { name: "State" }).getByText("Checks: 1 of 1 passed").waitFor();

    await page.goto(`${front().url}/tasks`);
    await page.getByRole("region", { name: "Ready" }).getByRole("link", { name: "build · store" }).tap();
    await phone.button("Review…").tap();
    await page.getByRole("checkbox", { name: "Claude Code" }).check();
    await textbox("Instructions").fill("say:It has no label.");
    await phone.button("Start review").tap();
    await page
      .getByRole("article", { name: /^Review by/ })
      .getByText("It has no label.", { exact: true })
      .waitFor();
    await phone.button("Land…").tap();
    await phone.button("Merge").tap();
    await page.getByText("Merged into main.").waitFor();
    expect(existsSync(join(cwd, "form.html"))).toBe(true);
    expect(await front().api.tasks.list()).toEqual([]);
  });
});
