// The phone's main job in the engine of every browser on iOS.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { IS_FULL } from "../../support/agents.ts";
import { Chat } from "../../support/chat.ts";
import { testWorld } from "../../support/test-world.ts";
import { NO_WEBKIT, WebKit } from "../../support/webkit.ts";

const REPLIES = "article[aria-label=Reply]";
const TOOLS = "article[aria-label='Tool call']";
const REQUEST = "section[aria-label^='Request: ']";

test.runIf(IS_FULL)("in WebKit: pair, prompt, stream, allow, deny, and follow the desk", async ({ skip }) => {
  skip(NO_WEBKIT !== undefined, NO_WEBKIT);
  const world = await testWorld({ agents: ["claude"] });
  const [folder, phone] = await Promise.all([world.project(), WebKit.open(world)]);
  const shows = (selector: string, ...texts: RegExp[]): Promise<void> =>
    expect
      .poll(() => phone.texts(selector), { timeout: 45_000 })
      .toEqual(texts.map((text) => expect.stringMatching(text)));
  async function look(name: string): Promise<void> {
    expect(await phone.run("return document.documentElement.scrollWidth - innerWidth"), name).toBe(0);
    const { SCREENSHOTS } = process.env;
    if (SCREENSHOTS) writeFileSync(join(SCREENSHOTS, `webkit ${name}.png`), await phone.screenshot());
  }

  await phone.goTo((await world.api.createPairing()).url);
  await phone.run(`window.problems = [];
    for (const type of ["error", "unhandledrejection", "securitypolicyviolation"])
      addEventListener(type, (event) => problems.push(type + ": " + (event.message ?? event.reason ?? event.blockedURI)));`);
  await phone.press("New session");
  await phone.press("Browse folders");
  await phone.type("Folder path", folder);
  await look("folder");
  await phone.press("Use this folder");
  await phone.type("Prompt", "hold:first");
  await look("new session");
  await phone.press("Start");
  await shows(REPLIES, /^holding first$/);
  world.model.release("first");
  await shows(REPLIES, /^holding first\s+released first$/);
  const chat = new Chat(world, await phone.run<string>("return location.pathname.slice(3)"), folder);

  for (const [file, answer] of [
    ["allowed", "Allow"],
    ["refused", "Deny"],
  ] as const) {
    await chat.until("idle");
    await phone.type("Message", `run:touch ${file}`);
    await phone.press("Send");
    await shows(REQUEST, new RegExp(`touch ${file}`));
    await look(`request ${file}`);
    await phone.press(answer);
    await chat.tool(`touch ${file}`);
  }
  await shows(TOOLS, /touch allowed\s+done/, /touch refused\s+denied/);
  await chat.until("idle");
  expect([chat.has("allowed"), chat.has("refused")]).toEqual([true, false]);

  const desk = await chat.desk();
  await desk.waitFor("run:touch refused");
  await desk.submit("say:from the desk");
  await expect.poll(async () => (await phone.texts(REPLIES)).at(-1), { timeout: 45_000 }).toBe("from the desk");
  await look("chat");
  await phone.press("Back");
  await shows(`a[href$='${chat.id}']`, /hold:first/);
  await look("home");
  expect(await phone.run("return problems")).toEqual([]);
});
