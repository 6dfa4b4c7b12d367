// Notifications, from the agent through a push service to the service worker, and back.
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import type { Chat } from "../../support/chat.ts";
import { eachAgent } from "../../support/each-agent.ts";
import { expectTexts } from "../../support/phone.ts";
import type { Phone } from "../../support/phone.ts";
import { sharedPhones } from "../../support/phones.ts";
import { sharedPushService } from "../../support/push-service.ts";
import type { Mailbox } from "../../support/push-service.ts";
import { Tray } from "../../support/tray.ts";
import { waitFor } from "../../support/wait.ts";
import { pairDevice } from "../../support/wire.ts";

const service = await sharedPushService();
const phones = sharedPhones();

eachAgent(
  ({ world, shared, start }) => {
    /** A phone with notifications on, which has been put away in this chat. */
    async function pocketed(chat: Chat): Promise<{ phone: Phone; tray: Tray }> {
      const phone = await phones.paired(world());
      const tray = await Tray.turnOn(phone, service);
      await tray.offerAllow();
      await phone.openSession(chat.id);
      await phone.setHidden(true);
      return { phone, tray };
    }

    /** Another device. Once it has a push, a phone that has none was left out on purpose. */
    async function witness(): Promise<Mailbox> {
      const mailbox = service.mailbox();
      await world()
        .apiWith((await pairDevice(world())).token)
        .push.update({ subscription: mailbox.subscription });
      return mailbox;
    }

    test("away: one push names the project and the request, and its Allow runs the command; none while in view", async () => {
      const chat = await shared();
      const [{ phone, tray }, other, desk] = await Promise.all([pocketed(chat), witness(), chat.desk()]);
      await chat.send("run:touch away");
      const { project } = await chat.session();
      const { title } = await chat.request("approval");
      await tray.expectShowing([
        { title: `${project.name}: ${title}`, body: "touch away", actions: ["Allow", "Deny"] },
      ]);
      await tray.expectBadge(1);

      await tray.tap("allow");
      await tray.expectShowing([{ title: `${project.name}: Finished`, body: expect.stringMatching(/\ndone$/) }]);
      await tray.expectBadge(0);
      expect(chat.has("away")).toBe(true);
      expect(tray.mailbox.messages.map(({ type }) => type)).toEqual(["show", "show"]);

      await phone.setHidden(false);
      await tray.expectShowing([]);
      await phone.send("say:watched");
      await other.waitFor(/Finished\n.*\nwatched/);
      await phone.send("run:touch watched");
      await other.waitFor(/touch watched/);
      expect(tray.mailbox.messages).toHaveLength(2);

      // Put away with the request still open.
      await phone.setHidden(true);
      await tray.expectShowing([{ body: "touch watched" }]);
      await tray.tap("deny");
      await chat.until("idle");
      expect(chat.has("watched")).toBe(false);
      await desk.close();
    });

    test("stale-push: what was answered elsewhere clears, by push, on a tap or on opening, and presses no key", async () => {
      const chat = await shared();
      const { phone, tray } = await pocketed(chat);
      await phone.openSettings();
      await phone.page.getByRole("checkbox", { name: "Finished turns" }).uncheck();
      await phone.page.goto("about:blank");
      const ask = async (file: string): Promise<string> => {
        await chat.send(`run:touch ${file}`);
        await tray.mailbox.waitFor(new RegExp(`touch ${file}`));
        return (await chat.request("approval", file)).id;
      };
      const allow = async (id: string, file: string): Promise<void> => {
        await world().api.answer(id, { option: "allow" });
        await chat.tool(file);
        await chat.until("idle");
      };

      const first = await ask("by-push");
      await tray.expectShowing([{ body: "touch by-push" }]);
      await allow(first, "by-push");
      await tray.expectShowing([]);
      await tray.expectBadge(0);

      const desk = await chat.desk();
      await ask("at-desk");
      await tray.expectShowing([{ body: "touch at-desk" }]);
      const deliver = tray.mailbox.onMessage;
      tray.goDeaf();
      await desk.approve();
      await chat.tool("at-desk");
      await chat.until("idle");
      await desk.close();
      const next = await ask("untouched");
      await tray.tap("allow");
      await tray.expectShowing([]);
      expect((await chat.requests()).map(({ id }) => id)).toEqual([next]);
      expect(chat.has("untouched")).toBe(false);

      await deliver?.(JSON.stringify(tray.mailbox.messages.at(-1)));
      await tray.expectShowing([{ body: "touch untouched" }]);
      await tray.expectBadge(1);
      await allow(next, "untouched");
      await phone.page.goto(world().url);
      await tray.expectShowing([]);
      await tray.expectBadge(0);
    });

    test("someone typing at the desk is not told; once they have left, an open request is sent, once across a restart", async () => {
      const chat = await shared();
      const desk = await chat.desk();
      // Keys in the first two seconds cannot be told from attaching.
      await waitFor("tmux to see typing", async () => {
        await desk.press("Right");
        const times = await world().tmux.run([
          "list-clients",
          "-F",
          "#{?client_control_mode,,#{e|-:#{client_activity},#{client_created}}}",
        ]);
        return Number(times.trim()) > 1;
      });
      // Only now, when the news of the turn before has been told.
      const mailbox = await witness();
      await desk.submit("say:typed");
      await chat.replied("typed");
      await desk.submit("run:touch typed");
      const { id, since } = await chat.request("approval");
      await waitFor("the request to be older than a push takes", () => Date.now() - since > 1500);
      expect(mailbox.messages).toEqual([]);
      await desk.close();
      await mailbox.waitFor(/touch typed/);
      // A daemon that dies before it has the push service's reply rightly sends again.
      const device = (await world().api.devices()).at(-1)!.id;
      const db = new DatabaseSync(world().paths.database, { readOnly: true });
      const told = db.prepare("SELECT 1 FROM push_told WHERE tag = ? AND device_id = ?");
      await waitFor("the push to be noted", () => told.get(`request:${id}`, device)).finally(() => db.close());

      await world().killDaemon();
      await world().startDaemon();
      await chat.request("approval");
      const late = await witness();
      await late.waitFor(/touch typed/);
      await world().api.answer(id, { option: "allow" });
      await mailbox.waitFor(/Finished\n.*\ndone/);
      expect(mailbox.shown.map(({ body }) => body.split("\n").at(-1))).toEqual(["touch typed", "done"]);
    });

    test("a failed turn and a crash are told, and a tap opens the session", async () => {
      const chat = await start();
      const phone = await phones.paired(world());
      const tray = await Tray.turnOn(phone, service);
      await chat.send("fail:400");
      await tray.expectShowing([{ title: expect.stringMatching(/: The turn failed$/) }]);
      process.kill((await chat.session()).pid!, "SIGKILL");
      await tray.expectShowing([{ title: expect.stringMatching(/: The agent ended unexpectedly$/) }]);
      await tray.tap();
      await phone.page.waitForURL(`**/s/${chat.id}`);
    });

    test("revoke: the revoked device gets no more pushes and loses those it shows; the other goes on", async () => {
      const chat = await shared();
      const [kept, { phone, tray }] = [await witness(), await pocketed(chat)];
      await chat.say("before");
      await tray.expectShowing([{ body: expect.stringContaining("before") }]);
      await world().api.revokeDevice((await world().api.devices()).at(-1)!.id);
      await expectTexts(phone.page.getByRole("alert"), [/revoked/]);
      await tray.expectShowing([]);
      await chat.say("after");
      await kept.waitFor(/\nafter/);
      expect(tray.mailbox.messages).toHaveLength(1);
    });

    test("the test button shows a notification or says why not, and an expired subscription is dropped and renewed", async () => {
      const phone = await phones.paired(world());
      const tray = await Tray.turnOn(phone, service);
      const expired = tray.mailbox;
      await phone.page.getByRole("checkbox", { name: "Show details" }).uncheck();
      expired.refusals.push(410);
      await phone.button("Send a test notification").tap();
      await expectTexts(phone.page.getByRole("alert"), [/answered 410/]);

      const renewed = phone.page.waitForResponse((reply) => reply.request().method() === "PUT");
      await phone.openSettings();
      await renewed;
      await phone.button("Send a test notification").tap();
      await tray.expectShowing([{ title: "CodeTap" }]);
      expect(expired.messages).toEqual([]);
      expect(await phone.page.getByRole("checkbox", { name: "Show details" }).isChecked()).toBe(false);

      await phone.button("Turn off").tap();
      await phone.button("Turn on").waitFor();
    });
  },
  { env: service.env },
);
