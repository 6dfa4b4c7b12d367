import { fstatSync } from "node:fs";
import { Socket } from "node:net";
import { decodeText } from "../../platform/files.ts";
import { CodeTapError } from "../../protocol/errors.ts";
import { note } from "./output.ts";

const MOST_CHARACTERS = 1_000_000;
/** No text within the limit takes more, in UTF-8 or UTF-16. */
const MOST_BYTES = 3 * MOST_CHARACTERS + 3;
/** A program that starts us often leaves our input open, and never writes. Node gives a socket, and others a pipe. */
const PATIENCE_MS = { pipe: 10_000, socket: 1000 };
const ADVICE = "End the command with - to wait for it, or add </dev/null if there is none.";

/**
 * A command's words, and after them what is piped or redirected into it. A last word `-` waits for that however long
 * it takes. `onLate` is called if input comes after the wait was given up; the command then fails.
 */
export async function readWords(words: string[], onLate?: () => void): Promise<string> {
  const isAsked = words.at(-1) === "-";
  const own = (isAsked ? words.slice(0, -1) : words).join(" ");
  const hasInput = isAsked || (!process.stdin.isTTY && (await inputComes(onLate)));
  const piped = hasInput ? await readStdin() : "";
  const text = [own, piped].filter((part) => part.trim()).join("\n\n");
  if (text.length > MOST_CHARACTERS) throw tooLarge();
  return text;
}

async function readStdin(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((size += chunk.length) > MOST_BYTES) throw tooLarge();
  }
  return decodeText(Buffer.concat(chunks)).replace(/\r?\n$/, "");
}

/** Waits for the first byte or the end. Once input has begun, all of it is waited for. */
function inputComes(onLate?: () => void): Promise<boolean> {
  const { stdin } = process;
  // A file or a device is never silent.
  if (!(stdin instanceof Socket)) return Promise.resolve(true);
  const patience = fstatSync(0).isFIFO() ? PATIENCE_MS.pipe : PATIENCE_MS.socket;
  return new Promise((resolve) => {
    let isLate = false;
    let isSettled = false;
    const giveUp = (): void => {
      if (isSettled) return;
      isLate = true;
      note(`Nothing came on stdin within ${patience / 1000} s, so it is left out. ${ADVICE}`);
      stdin.unref();
      resolve(false);
    };
    // On a busy machine the time may be up before stdin has been looked at even once.
    const timer = setTimeout(() => void isPiped().then((is) => is || setImmediate(giveUp)), patience);
    const settle = (): void => {
      isSettled = true;
      clearTimeout(timer);
      const hasBytes = stdin.readableLength > 0;
      resolve(hasBytes);
      if (!isLate || !hasBytes) return;
      note("Input came on stdin too late to join the prompt. End the command with - to wait for it.");
      process.exitCode = 1;
      onLate?.();
    };
    stdin.once("readable", settle).once("error", settle);
  });
}

/** The command before a shell's `|` is waited for, however slow it is. */
async function isPiped(): Promise<boolean> {
  const { isInPipeline } = await import("../../platform/processes.ts");
  return isInPipeline().catch(() => false);
}

function tooLarge(): CodeTapError {
  return new CodeTapError(
    "too_large",
    `The input is longer than ${MOST_CHARACTERS.toLocaleString("en")} characters. Save it in a file, and name that in the prompt.`,
  );
}
