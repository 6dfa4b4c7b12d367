import fs from "node:fs";
import type { Env } from "../../platform/home.ts";
import { type Profile, readProfile } from "../../platform/login-shell.ts";
import { canTrace, type ProfileSources } from "../../platform/shell-trace.ts";

/**
 * How long a reading may be used. It is short, since a profile can ask a password manager, whose changes no file
 * shows.
 */
const FRESH_MS = 30_000;
/** `prepare` does nothing if the last reading is younger than this. */
const RENEW_MS = 10_000;
/**
 * A file's time can be earlier than its change: a little by the kernel's clock, and more on a disk that keeps only
 * seconds.
 */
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
    // A profile that could not be traced is read anew at each launch. Another reading would only make that launch wait.
    if (prepared && !prepared.profile.sources) return;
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
    // A reading that is under way ends sooner than a new one would.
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

/** For a folder that the profile only names, such as one for PATH, the stamp says only whether it exists. */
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
