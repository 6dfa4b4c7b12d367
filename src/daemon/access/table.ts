import { ignoreDiskFull } from "../../platform/disk.ts";
import type { Database } from "../../platform/sqlite/database.ts";
import type { Device } from "../../protocol/machine.ts";

const SELECT = "SELECT id, name, paired_at AS pairedAt, last_seen AS lastSeen FROM devices";

export class DeviceTable {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  add(device: Device, tokenHash: string): void {
    const { id, name, pairedAt, lastSeen } = device;
    this.#db.run("INSERT INTO devices VALUES (?, ?, ?, ?, ?)", id, name, tokenHash, pairedAt, lastSeen);
  }

  all(): Device[] {
    return this.#db.all(`${SELECT} ORDER BY paired_at`);
  }

  byToken(tokenHash: string): Device | undefined {
    return this.#db.all<Device>(`${SELECT} WHERE token_hash = ?`, tokenHash)[0];
  }

  tokenHash(id: string): string | undefined {
    return this.#db.all<{ hash: string }>("SELECT token_hash AS hash FROM devices WHERE id = ?", id)[0]?.hash;
  }

  touch(id: string, now: number): void {
    ignoreDiskFull(() => this.#db.run("UPDATE devices SET last_seen = ? WHERE id = ?", now, id));
  }

  rename(id: string, name: string): boolean {
    return this.#db.run("UPDATE devices SET name = ? WHERE id = ?", name, id) > 0;
  }

  remove(id: string): boolean {
    return this.#db.run("DELETE FROM devices WHERE id = ?", id) > 0;
  }

  /** A code that a device made goes when that device does. */
  addPairing(codeHash: string, expiresAt: number, deviceId: string | undefined): void {
    this.#db.run("INSERT INTO pairings VALUES (?, ?, ?)", codeHash, expiresAt, deviceId ?? null);
  }

  /** True once per code, and only before it expires. */
  takePairing(codeHash: string, now: number): boolean {
    this.#db.run("DELETE FROM pairings WHERE expires_at <= ?", now);
    return this.#db.run("DELETE FROM pairings WHERE code_hash = ?", codeHash) > 0;
  }
}
