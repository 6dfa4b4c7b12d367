import { HEARTBEAT_MS } from "../../protocol/events.ts";

/** A page says it again at each heartbeat. One that has lost its network cannot say that it is hidden. */
const SIGHT_LASTS_MS = HEARTBEAT_MS * 2 + 2000;

/** Which device has which session on its screen. */
export class Presence {
  readonly #sights = new Map<object, { deviceId: string; sessionId: string; at: number }>();

  /** `page` stands for one connection. With null, it shows no session. */
  report(page: object, deviceId: string, sessionId: string | null): void {
    if (sessionId === null) this.#sights.delete(page);
    else this.#sights.set(page, { deviceId, sessionId, at: Date.now() });
  }

  sees(deviceId: string, sessionId: string | undefined): boolean {
    return [...this.#sights.values()].some(
      (sight) => sight.deviceId === deviceId && sight.sessionId === sessionId && Date.now() - sight.at < SIGHT_LASTS_MS,
    );
  }
}
