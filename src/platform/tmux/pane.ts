import { z } from "zod";

const Flag = z.string().transform((text) => text === "1");
const Count = z.string().transform(Number);
const OptionalCount = z.string().transform((text) => (text === "" ? null : Number(text)));

const PaneRow = z.object({
  /** The process id of the tmux server. */
  pid: Count,
  pane_id: z.string(),
  window_name: z.string(),
  pane_pid: Count,
  pane_dead: Flag,
  pane_dead_status: OptionalCount,
  pane_dead_signal: z.string(),
  pane_width: Count,
  pane_height: Count,
  cursor_x: Count,
  cursor_y: Count,
  history_size: Count,
  cursor_flag: Flag,
  alternate_on: Flag,
  session_attached: Count,
  "window-size": z.string(),
  // The title comes last, because a program can put anything in it.
  pane_title: z.string(),
});

/** A pane's state, under tmux's own names. */
export type Pane = z.infer<typeof PaneRow>;

const FIELDS = Object.keys(PaneRow.shape);
export const PANE_FORMAT: string = FIELDS.map((field) => `#{${field}}`).join("|");

export function parsePane(line: string): Pane {
  const values = line.split("|");
  values.push(values.splice(FIELDS.length - 1).join("|"));
  return PaneRow.parse(Object.fromEntries(FIELDS.map((field, index) => [field, values[index]])));
}
