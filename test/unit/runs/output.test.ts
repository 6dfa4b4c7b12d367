import fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { OutputReader, recordIn } from "../../../src/features/runs/output.ts";
import { Run } from "../../../src/features/runs/run.ts";
import type { RunFrame } from "../../../src/protocol/run.ts";
import { scratchFolder } from "../scratch.ts";

const RECORD = { type: "message", content: "日本語 {} \u2028 🙂", inner: { type: "part" } };
const LINE = JSON.stringify(RECORD);

test.each([
  LINE,
  `\uFEFF${LINE}\r`,
  `Loaded cached credentials.${LINE}`,
  `\x1b[33mwarning {code: 7}\x1b[0m ${LINE} (took {3} ms)`,
  `{"level":30} ${LINE}`,
])("the record is found in %j", (line) => {
  expect(recordIn(line)).toEqual(RECORD);
});

test.each(["", "Ripgrep is not available.", "[1, 2]", '{"level":30}', '{"type":"cut sho'])(
  "%j is no record",
  (line) => {
    expect(recordIn(line)).toBeUndefined();
  },
);

test("records are read whole however their bytes arrive, the last without its newline", () => {
  const path = join(scratchFolder(), "stdout");
  const bytes = Buffer.from(`noise\n${LINE}\r\n\n${LINE}`);
  fc.assert(
    fc.property(fc.array(fc.nat(bytes.length)), (cuts) => {
      fs.writeFileSync(path, "");
      const records: unknown[] = [];
      const reader = new OutputReader(path, (record) => records.push(record));
      for (const [index, end] of [...cuts.sort((a, b) => a - b), bytes.length].entries()) {
        fs.appendFileSync(path, bytes.subarray(cuts[index - 1] ?? 0, end));
        reader.read();
      }
      reader.readToEnd();
      reader.close();
      expect(records).toEqual([RECORD, RECORD]);
    }),
  );
});

test("whatever an agent reports, each message and call starts once and ends once", () => {
  const run = new Run("id");
  const call = { id: "c", kind: "tool", name: "sh", category: "shell", summary: "ls" } as const;
  run.text("Let me ");
  run.tool({ ...call, status: "done", output: "a" });
  run.tool({ ...call, status: "running" });
  run.endMessage("Whole, with no deltas");
  run.text("Cut");
  run.tool({ ...call, id: "open", status: "running" });
  run.closeOpen();

  const frames: RunFrame[] = [];
  run.follow((frame) => frames.push(frame));
  const told = frames.map((frame) =>
    [frame.type, "text" in frame ? frame.text : "tool" in frame ? frame.tool.status : ""].join(" ").trim(),
  );
  expect(told).toEqual([
    ...["message_start", "text_delta Let me", "message_end Let me", "tool_start running", "tool_end done"],
    ...["message_start", "text_delta Whole, with no deltas", "message_end Whole, with no deltas"],
    ...["message_start", "text_delta Cut", "message_end Cut", "tool_start running", "tool_end cancelled"],
  ]);
  const later: RunFrame[] = [];
  run.follow((frame) => later.push(frame), 11);
  expect(later).toEqual(frames.slice(11));
});
