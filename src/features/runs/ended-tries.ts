import fs from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { ignoreDiskFull } from "../../platform/disk.ts";
import { listFolder, makePrivateFolder, parseJson, readText } from "../../platform/files.ts";
import { digestOf } from "../../platform/home.ts";
import type { RunEnd, RunProgress } from "../../protocol/run.ts";
import { Deadline, type FirstTry, Run } from "./run.ts";

const Ended = z.object({
  parentId: z.string().optional(),
  deadline: Deadline.optional(),
  firstTry: z.custom<FirstTry>().optional(),
  events: z.array(z.custom<RunProgress>()),
  end: z.custom<RunEnd>(),
});

/** Keeps the headless tries of a run with a schema once their launches are gone, for a daemon that takes the run over. */
export class EndedTries {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  save({ id, parentId, deadline, firstTry, events }: Run, end: RunEnd): void {
    const ended: z.infer<typeof Ended> = { parentId, deadline, firstTry, events, end };
    ignoreDiskFull(() => {
      makePrivateFolder(this.#folder);
      fs.writeFileSync(this.#pathOf(id), JSON.stringify(ended), { mode: 0o600 });
    });
  }

  /** The try as it ended, with all its events. Only whoever started it gets it. */
  find(id: string, parentId: string | undefined): Run | undefined {
    const ended = Ended.safeParse(parseJson(readText(this.#pathOf(id)))).data;
    if (!ended || ended.parentId !== parentId) return undefined;
    const run = Object.assign(new Run(id, parentId), { deadline: ended.deadline, firstTry: ended.firstTry });
    for (const event of ended.events) run.emit(event);
    run.close(ended.end);
    return run;
  }

  forget(ids: string[]): void {
    for (const id of ids) fs.rmSync(this.#pathOf(id), { force: true });
  }

  /** Returns a function that removes the tries that are stored now. Undefined if there are none. */
  leftovers(): (() => void) | undefined {
    const paths = listFolder(this.#folder).map((name) => join(this.#folder, name));
    return paths.length > 0 ? () => paths.forEach((path) => fs.rmSync(path, { force: true })) : undefined;
  }

  #pathOf(id: string): string {
    return join(this.#folder, `${digestOf(id)}.json`);
  }
}
