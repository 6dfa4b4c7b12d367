import fs from "node:fs";
import type { Env } from "../../platform/home.ts";
import { type Profile, readProfile } from "../../platform/login-shell.ts";
import { canTrace, type ProfileSources } from "../../platform/shell-trace.ts";

/** A profile can also ask a program, such as a password manager, whose answer no file shows. */
const FRESH_MS = 30_000;
/** A request to prepare is met by a reading that is this young. */
const RENEW_MS = 10_000;
/** How much too early a file can be dated: by the kernel's coarse clock, and on a disk that keeps only seconds. */
const DATING_MS = { fine: 20, coarse: 2000 };

interface Prepared {
  profile: Profile;
  /** Whether none of its files has changed since the shell started. */
  isCurrent(): boolean;
}

interface Reading {
  key: string;
  startedAt: number;
  done: Promise<Prepared>;
  isDone: boolean;
}

/** Reads the user's profile for a launch. One that was read ahead for the same folder is used while it is fresh. */
export class Profiles {
  /** Oldest first. */
  #readings: Reading[] = [];

  /** It never rejects. */
  async prepare(base: Env, cwd: string): Promise<void> {
    if (!canTrace(base.SHELL ?? "")) return;
    const last = this.#readingsOf(base, cwd).at(-1);
    const isUnderWay = last?.isDone === false;
    const prepared = await last?.done;
    if (isUnderWay || (last && Date.now() - last.startedAt < RENEW_MS && prepared?.isCurrent())) return;
    const startedAt = Date.now();
    const done = readProfile(base, cwd, { withSources: true }).then((profile) => {
      reading.isDone = true;
      return { profile, isCurrent: watch(profile.sources, startedAt) };
    });
    const reading: Reading = { key: keyOf(base, cwd), startedAt, done, isDone: false };
    this.#readings.push(reading);
    // It holds the user's keys, so it is not kept for longer than it can be used.
    setTimeout(() => (this.#readings = this.#readings.filter((one) => one !== reading)), FRESH_MS).unref();
    await done;
  }

  async read(base: Env, cwd: string): Promise<Profile> {
    const readings = this.#readingsOf(base, cwd);
    // One that is under way has a head start on a new one.
    for (const reading of [readings.findLast(({ isDone }) => isDone), readings.find(({ isDone }) => !isDone)]) {
      const prepared = await reading?.done;
      if (prepared?.isCurrent()) return prepared.profile;
    }
    return readProfile(base, cwd);
  }

  /** The timer does not run while a laptop sleeps, so the age is checked too. */
  #readingsOf(base: Env, cwd: string): Reading[] {
    const [wanted, now] = [keyOf(base, cwd), Date.now()];
    return this.#readings.filter(
      ({ key, startedAt }) => key === wanted && now >= startedAt && now < startedAt + FRESH_MS,
    );
  }
}

function keyOf(base: Env, cwd: string): string {
  return JSON.stringify([cwd, base]);
}

function watch(sources: ProfileSources | undefined, since: number): () => boolean {
  if (!sources) return () => false;
  const look = (): string[] => [
    ...sources.paths.map((path) => stampOf(path, since, false)),
    ...sources.folders.map((path) => stampOf(path, since, true)),
  ];
  const before = look();
  return () => !before.includes(TOO_NEW) && look().every((stamp, index) => stamp === before[index]);
}

const TOO_NEW = "too new";

/** Of a folder that is only named, such as one for PATH, it matters only that it exists. */
function stampOf(path: string, since: number, isListed: boolean): string {
  try {
    const link = fs.lstatSync(path, { throwIfNoEntry: false });
    const target = link?.isSymbolicLink() ? fs.statSync(path, { throwIfNoEntry: false }) : link;
    if (!link || !target) return "missing";
    if (!target.isFile() && !isListed) return "there";
    const isNew = ({ ctimeMs }: fs.Stats): boolean =>
      ctimeMs > since - DATING_MS[ctimeMs % 1000 === 0 ? "coarse" : "fine"];
    return isNew(link) || isNew(target) ? TOO_NEW : `${target.dev} ${target.ino} ${target.ctimeMs}`;
  } catch {
    return "unreadable";
  }
}
