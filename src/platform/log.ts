import fs from "node:fs";
import { pino } from "pino";
import type { Logger } from "pino";

export type Log = Logger;

const ROTATE_AT_BYTES = 5 * 2 ** 20;
const OLD_FILES = 3;

/** Written synchronously, so that the last line before a crash is there. A full file becomes `.1`, and that `.2`. */
export function openLog(path: string, rotateAtBytes = ROTATE_AT_BYTES): Log {
  const write = (line: string): void => {
    try {
      const size = fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size > 0 && size + Buffer.byteLength(line) > rotateAtBytes) rotate(path);
      fs.appendFileSync(path, line, { mode: 0o600 });
    } catch {
      // A log that cannot be written must not take the daemon down.
    }
  };
  return pino({ base: undefined, timestamp: pino.stdTimeFunctions.isoTime }, { write });
}

function rotate(path: string): void {
  for (let age = OLD_FILES; age > 0; age--) {
    const newer = age > 1 ? `${path}.${age - 1}` : path;
    if (fs.existsSync(newer)) fs.renameSync(newer, `${path}.${age}`);
  }
}
