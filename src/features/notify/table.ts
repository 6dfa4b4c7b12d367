import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import type { PushChoices, Subscription } from "../../protocol/push.ts";

/** A device that wants notifications. */
export interface Subscriber {
  deviceId: string;
  /** Missing once it has expired, until the app brings a new one. */
  subscription?: Subscription;
  /** One that was stored before a choice existed lacks it, which means off. */
  choices: Partial<PushChoices>;
  problem?: string;
}

export interface PushKeys {
  publicKey: string;
  privateKey: string;
}

/** A device's rows go when it is revoked. */
export class PushTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  keys(create: () => PushKeys): PushKeys {
    const [stored] = this.#db.all<PushKeys>("SELECT public_key AS publicKey, private_key AS privateKey FROM push_keys");
    const keys = stored ?? create();
    if (!stored) this.#db.run("INSERT INTO push_keys VALUES (?, ?)", keys.publicKey, keys.privateKey);
    return keys;
  }

  all(): Subscriber[] {
    const rows = this.#db.all<{ details: string }>("SELECT details FROM push_subscribers");
    return rows.map(({ details }) => JSON.parse(details) as Subscriber);
  }

  find(deviceId: string): Subscriber | undefined {
    return this.all().find((subscriber) => subscriber.deviceId === deviceId);
  }

  save(subscriber: Subscriber): void {
    this.#db.run(
      "INSERT INTO push_subscribers VALUES (?, ?) ON CONFLICT DO UPDATE SET details = excluded.details",
      subscriber.deviceId,
      JSON.stringify(subscriber),
    );
  }

  remove(deviceId: string): void {
    this.#db.run("DELETE FROM push_subscribers WHERE device_id = ?", deviceId);
  }

  /** The devices that were sent a standing notice. It is stored, so that a restart does not tell them again. */
  told(tag: string): string[] {
    return this.#db.all<{ id: string }>("SELECT device_id AS id FROM push_told WHERE tag = ?", tag).map(({ id }) => id);
  }

  toldTags(): string[] {
    return this.#db.all<{ tag: string }>("SELECT DISTINCT tag FROM push_told").map(({ tag }) => tag);
  }

  noteTold(tag: string, deviceId: string): void {
    ignoreDiskFull(() => this.#db.run("INSERT OR IGNORE INTO push_told VALUES (?, ?)", tag, deviceId));
  }

  forgetTold(tag: string): void {
    ignoreDiskFull(() => this.#db.run("DELETE FROM push_told WHERE tag = ?", tag));
  }
}
