import { Api } from "../../api/api.ts";
import type { Transport } from "../../api/api.ts";
import { Link } from "../../api/link.ts";
import type { OpenSocket } from "../../api/link.ts";
import { LAST_KNOWN, LastKnown } from "../device/last-known.ts";
import { reconnections } from "../lib/action.ts";
import { storageSlot } from "../lib/storage.ts";
import type { Slot } from "../lib/storage.ts";
import { Outbox } from "./outbox.ts";
import { keepCurrent } from "./outdated.ts";
import type { PutFile } from "./transport.ts";
import { Uploader } from "./uploader.ts";

/**
 * A connection to one daemon. That is either the front, which serves the app, or a machine that the front has joined.
 */
export interface Connection {
  /** Empty for the front. */
  machine: string;
  api: Api;
  link: Link;
  outbox: Outbox;
  uploader: Uploader;
}

export interface Wire {
  machine: string;
  http: Transport;
  socket: OpenSocket;
  putFile: PutFile;
}

/** Lasts until the signal is aborted. */
export function connect({ machine, http, socket, putFile }: Wire, signal: AbortSignal): Connection {
  const slot = (name: string): Slot => storageSlot(machine ? `${name}.${machine}` : name);
  const lastKnown = new LastKnown(slot(LAST_KNOWN));
  const api = new Api(lastKnown.around(http));
  const link = new Link(api, socket);
  const uploader = new Uploader(api.uploads, putFile, slot("uploads"));
  const outbox = new Outbox(api, link, slot("outbox"), uploader);
  const saveLastKnown = lastKnown.follow(link, signal);
  keepCurrent(machine, link, signal);

  let { status } = link.view;
  link.subscribe(() => {
    if (link.view.status === "online" && status !== "online") reconnections.set(reconnections.get() + 1);
    status = link.view.status;
  });

  const wake = (): void => {
    if (document.visibilityState === "visible") link.wake();
  };
  document.addEventListener("visibilitychange", wake, { signal });
  document.addEventListener("visibilitychange", saveLastKnown, { signal });
  addEventListener("pagehide", saveLastKnown, { signal });
  addEventListener("online", wake, { signal });
  addEventListener("pageshow", wake, { signal });
  addEventListener("storage", () => outbox.refresh(), { signal });
  addEventListener("storage", () => uploader.refresh(), { signal });
  signal.addEventListener("abort", () => {
    link.close();
    outbox.close();
  });
  return { machine, api, link, outbox, uploader };
}
