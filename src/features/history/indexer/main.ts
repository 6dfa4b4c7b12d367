// The indexer's process. The daemon starts it when there is work, and it ends when the daemon lets go or dies.
import { getPriority, setPriority } from "node:os";
import { setImmediate } from "node:timers/promises";
import { isDiskFull } from "../../../platform/disk.ts";
import { messageOf } from "../../../protocol/errors.ts";
import { openIndex } from "../index-file.ts";
import type { Job, Report } from "../jobs.ts";
import { Indexer } from "./indexer.ts";

const BACKGROUND_PRIORITY = Math.min(getPriority() + 5, 19);
/** A daemon that is starting reads nothing for a while, and the list must not wait for that. */
const MOST_UNSENT = 100;
const [indexPath = "", storePath = ""] = process.argv.slice(2);
let indexer: Indexer | undefined;
let unsent = 0;

function report(message: Report): Promise<void> {
  // Nobody waits for the search as they do for the list, and the agents need the processor more.
  if (message.type === "listed") yieldProcessor();
  unsent++;
  const sent = new Promise<void>((resolve) => process.send?.(message, undefined, undefined, () => resolve()));
  void sent.then(() => unsent--);
  const mayRunAhead = (message.type === "listings" || message.type === "progress") && unsent < MOST_UNSENT;
  return mayRunAhead ? setImmediate() : sent;
}

function yieldProcessor(): void {
  try {
    setPriority(BACKGROUND_PRIORITY);
  } catch {
    // It is lower already.
  }
}

async function take(job: Job): Promise<void> {
  try {
    indexer ??= new Indexer(openIndex(indexPath), storePath, report);
    await indexer.take(job);
  } catch (error) {
    // A fault of an agent's file never gets this far. Another indexer may still be leaving, or the disk be full.
    const isPassing = /locked|busy/i.test(messageOf(error)) || isDiskFull(error);
    if (!isPassing) await report({ type: "damaged", reason: messageOf(error) });
    process.exit(1);
  }
}

process.title = "codetap indexer";
process.on("disconnect", () => process.exit(0));
process.on("message", (job: Job) => void take(job));
