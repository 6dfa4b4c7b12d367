// oxlint-disable vitest/no-standalone-expect -- these run on behalf of the test that is running
import type { Worker } from "playwright-core";
import { expect } from "vitest";
import type { Phone } from "./phone.ts";
import type { Mailbox, PushService } from "./push-service.ts";
import { waitFor } from "./wait.ts";

type Showing = { title: string; body: string; actions: string[] };

/**
 * A phone's notifications. Chromium can subscribe only at Google, so the page is handed a subscription at our own push
 * service, and what that decrypts is delivered to the real service worker, which shows real notifications.
 */
export class Tray {
  /** The newest subscription. */
  mailbox!: Mailbox;
  readonly #phone: Phone;
  #worker!: Worker;
  #deliver!: (text: string) => Promise<unknown>;

  private constructor(phone: Phone) {
    this.#phone = phone;
  }

  /** Turns notifications on in Settings, and stays there. */
  static async turnOn(phone: Phone, service: PushService): Promise<Tray> {
    const tray = new Tray(phone);
    await tray.#wire(service);
    await phone.openSettings();
    await phone.button("Turn on").tap();
    await phone.button("Turn off").waitFor();
    return tray;
  }

  /** While Settings is open. */
  async offerAllow(): Promise<void> {
    const { page } = this.#phone;
    const saved = page.waitForResponse((reply) => reply.request().postData()?.includes('"allow":true') === true);
    await page.getByRole("checkbox", { name: "Allow from a notification" }).check();
    await saved;
  }

  showing(): Promise<Showing[]> {
    return this.#worker.evaluate(`registration.getNotifications().then((all) =>
      all.map(({ title, body, actions }) => ({ title, body, actions: actions.map((action) => action.title) })))`);
  }

  async expectShowing(wanted: Partial<Showing>[]): Promise<void> {
    await expect.poll(() => this.showing(), { timeout: 45_000 }).toMatchObject(wanted);
  }

  async expectBadge(count: number): Promise<void> {
    const read = (): Promise<unknown> => this.#worker.evaluate(`caches.match("/badge").then((kept) => kept?.json())`);
    await expect.poll(read, { timeout: 45_000 }).toBe(count);
  }

  /** Taps the one notification, or a button of it, and waits for the worker to be done. */
  async tap(action = ""): Promise<void> {
    await this.#worker.evaluate(`registration.getNotifications().then(([notification]) => new Promise((done) => {
      const event = new NotificationEvent("notificationclick", { notification, action: ${JSON.stringify(action)} });
      // Only a real tap may focus a window, so that step fails here.
      dispatchEvent(Object.assign(event, { waitUntil: (work) => work.then(done, done) }));
    }))`);
  }

  /** As on iOS: a tag replaces nothing, and a tap neither opens an address nor gets a message to the page. */
  async actLikeIos(): Promise<void> {
    await this.#worker.evaluate(`{
      const show = registration.showNotification;
      registration.showNotification = (title, options) => show(title, { ...options, tag: crypto.randomUUID() });
      Client.prototype.postMessage = () => {};
      clients.openWindow = async () => null;
    }`);
  }

  /** From now on no push reaches the phone, as no silent one reaches an iPhone. */
  goDeaf(): void {
    this.mailbox.onMessage = undefined;
  }

  async #wire(service: PushService): Promise<void> {
    const { page } = this.#phone;
    const context = page.context();
    const { origin } = new URL(page.url());
    await context.grantPermissions(["notifications"], { origin });
    await page.evaluate("navigator.serviceWorker.ready.then(() => {})");
    this.#worker = await waitFor("the service worker", () => context.serviceWorkers()[0]);

    const devtools = await context.newCDPSession(page);
    let id: string | undefined;
    devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations }) => {
      id ??= registrations[0]?.registrationId;
    });
    await devtools.send("ServiceWorker.enable");
    const registrationId = await waitFor("its registration", () => id);
    this.#deliver = (data) => devtools.send("ServiceWorker.deliverPushMessage", { origin, registrationId, data });

    await context.exposeFunction("testSubscribe", (key: number[]) => {
      this.mailbox = service.mailbox();
      this.mailbox.serverKey = Buffer.from(key).toString("base64url");
      this.mailbox.onMessage = this.#deliver;
      return this.mailbox.subscription;
    });
    await context.addInitScript(`{
      const held = () => {
        const json = JSON.parse(localStorage.getItem("test.subscription"));
        return json && { ...json, toJSON: () => json, unsubscribe: async () => localStorage.removeItem("test.subscription") };
      };
      PushManager.prototype.getSubscription = async () => held();
      PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
        if (!held()) localStorage.setItem("test.subscription", JSON.stringify(await testSubscribe([...applicationServerKey])));
        return held();
      };
    }`);
    // Chromium forgets a notification that is listed while it is being shown, and a test lists them all the time.
    await this.#worker.evaluate(`{
      let last = Promise.resolve();
      for (const name of ["showNotification", "getNotifications"]) {
        const real = registration[name].bind(registration);
        registration[name] = (...args) => (last = last.catch(() => {}).then(() => real(...args)));
      }
    }`);
    // No script can read the badge, so the page and the worker both write it down.
    const noteBadge = `void (navigator.setAppBadge = async (count) => (await caches.open("test")).put("/badge", Response.json(count)))`;
    await Promise.all([context.addInitScript(noteBadge), this.#worker.evaluate(noteBadge)]);
  }
}
