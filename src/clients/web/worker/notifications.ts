import { CodeTapError, messageOf } from "../../../protocol/errors.ts";
import type { PushMessage, Shown } from "../../../protocol/push.ts";
import { Api } from "../../api/api.ts";
import { machineBase } from "../../api/machines.ts";
import { httpTransport } from "../connection/transport.ts";
import { closeNotifications, leaveTarget, readSharedToken, setBadge, subscribe } from "../device/shared.ts";

declare const self: ServiceWorkerGlobalScope;

export async function receive(message: PushMessage): Promise<void> {
  if (message.type === "show") await show(message.shown);
  else await closeNotifications(self.registration, ({ tag }) => tag === message.tag);
  await setBadge(message.badge);
}

/** A tap on a notification, or on one of its buttons. */
export async function follow(notification: Notification, option: string): Promise<void> {
  const shown = notification.data as Shown;
  notification.close();
  if (!option || !shown.requestId) return open(shown.path);
  const api = await connect(shown.machine);
  try {
    await api.answer(shown.requestId, { option });
  } catch (error) {
    if (!(error instanceof CodeTapError && error.code === "already_answered"))
      return show({ ...shown, title: `Not answered. ${shown.title}`, body: messageOf(error), options: undefined });
  }
  const [left, elsewhere] = await Promise.all([api.requests(), waitingBeside(shown.machine)]);
  await setBadge(left.filter(({ id }) => id !== shown.requestId).length + elsewhere);
}

/** Counts the open requests of all machines but this one. */
async function waitingBeside(machine: string | undefined): Promise<number> {
  const front = await connect();
  const [own, machines] = await Promise.all([machine ? front.requests() : [], front.machines.list()]);
  return machines.reduce((sum, { id, waiting }) => sum + (id === machine ? 0 : waiting), own.length);
}

/** The browser has replaced the subscription. */
export async function resubscribe(): Promise<void> {
  const api = await connect();
  const { on, publicKey } = await api.push.status();
  if (on) await api.push.update({ subscription: await subscribe(self.registration, publicKey) });
}

async function show(shown: Shown): Promise<void> {
  // iOS would keep both. A push must show something even if this fails.
  await closeNotifications(self.registration, ({ tag }) => tag === shown.tag).catch(() => undefined);
  // A platform with no buttons leaves them out.
  const actions = shown.options?.map(({ id, label }) => ({ action: id, title: label })) ?? [];
  const look = { icon: "/icon-192.png", badge: "/badge-96.png" };
  const options = { ...look, tag: shown.tag, body: shown.body, data: shown, actions, renotify: true };
  return self.registration.showNotification(shown.title, options);
}

async function open(path: string): Promise<void> {
  await leaveTarget(path).catch(() => undefined);
  const [page] = await self.clients.matchAll({ type: "window" });
  // An open page navigates by itself, which is instant and keeps its connection.
  page?.postMessage({ path });
  if (!(await page?.focus().catch(() => undefined))) await self.clients.openWindow(path);
}

async function connect(machine?: string): Promise<Api> {
  return new Api(httpTransport(await readSharedToken(), machineBase(machine)));
}
