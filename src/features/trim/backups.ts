import fs from "node:fs";
import { join } from "node:path";
import { listFolder, makePrivateFolder } from "../../platform/files.ts";
import { randomHex } from "../../platform/secrets.ts";
import { Draft } from "./draft.ts";
import type { Piece } from "./edits.ts";
import { linesOf } from "./lines.ts";

/** The trim's number, then a name of its own: a trim may span files, or be taken up again after a crash. */
const ACTIVE = /^(\d+)\.\w+\.jsonl$/;
const VALUE = ',"value":';
const END = "}\n";

interface Place {
  path: string;
  start: number;
  length: number;
}

/** What one trim took out. */
export interface Backup {
  keys: Set<string>;
  find: (key: string) => Buffer | undefined;
}

/** All that the trims of one conversation took out, byte for byte, as lines of `{key, call, value}`. */
export class Backups {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** The trims that can be undone, oldest first. */
  numbers(): number[] {
    const numbers = listFolder(this.#folder).flatMap((name) => ACTIVE.exec(name)?.[1] ?? []);
    return [...new Set(numbers.map(Number))].toSorted((a, b) => a - b);
  }

  create(number: number): Promise<Draft> {
    makePrivateFolder(this.#folder);
    for (const name of listFolder(this.#folder)) if (name.startsWith(".")) fs.rmSync(join(this.#folder, name));
    return Draft.open(join(this.#folder, `${number}.${randomHex(4)}.jsonl`));
  }

  async open(number: number): Promise<Backup> {
    const places = new Map<string, Place>();
    for (const path of this.#files(number)) {
      let offset = 0;
      for await (const line of linesOf(path)) {
        const key = /^\{"key":"(\w+)"/.exec(line.toString("latin1", 0, 64))?.[1];
        const start = offset + line.indexOf(VALUE) + VALUE.length;
        offset += line.length;
        const isWhole = line.toString("latin1", line.length - END.length) === END;
        if (key && isWhole) places.set(key, { path, start, length: offset - END.length - start });
      }
    }
    const find = (key: string): Buffer | undefined => {
      const place = places.get(key);
      return place && readPlace(place);
    };
    return { keys: new Set(places.keys()), find };
  }

  /** Removes a backup after an undo. If some of it could not be put back, it stays on the disk under another name. */
  retire(number: number, allRestored: boolean): void {
    for (const path of this.#files(number)) {
      if (allRestored) fs.rmSync(path);
      else fs.renameSync(path, `${path}.kept`);
    }
  }

  #files(number: number): string[] {
    const names = listFolder(this.#folder).filter((name) => ACTIVE.exec(name)?.[1] === String(number));
    return names.map((name) => join(this.#folder, name));
  }
}

export function backupLine({ key, callId, bytes }: Piece): Buffer {
  const head = `{"key":"${key}","call":${JSON.stringify(callId)}${VALUE}`;
  return Buffer.concat([Buffer.from(head), bytes, Buffer.from(END)]);
}

function readPlace({ path, start, length }: Place): Buffer {
  const bytes = Buffer.allocUnsafe(length);
  const descriptor = fs.openSync(path, "r");
  try {
    if (fs.readSync(descriptor, bytes, 0, length, start) !== length) throw new Error(`${path} is cut short`);
    return bytes;
  } finally {
    fs.closeSync(descriptor);
  }
}
