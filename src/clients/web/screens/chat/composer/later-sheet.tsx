import { useState } from "react";
import type { ReactNode } from "react";
import { nameTime } from "../../../../../protocol/time-text.ts";
import { Sheet } from "../../../ui/sheet.tsx";
import { fromFieldTime, TimeField, toFieldTime } from "../../../ui/time-field.tsx";
import { useNow } from "../../../ui/time.tsx";

interface Props {
  /** There is something to send. */
  isReady: boolean;
  onChoose: (sendAt: number) => void;
  onClose: () => void;
}

const HOUR_MS = 3600_000;
const MORNING_HOUR = 8;

export function LaterSheet({ isReady, onChoose, onClose }: Props): ReactNode {
  const now = useNow(10_000);
  const [value, setValue] = useState(() => toFieldTime(now + HOUR_MS));
  const sendAt = fromFieldTime(value, now);
  const presets = { "In 1 hour": now + HOUR_MS, "In 5 hours": now + 5 * HOUR_MS, "Next morning": nextMorning(now) };
  return (
    <Sheet title="Send later" cancels onClose={onClose}>
      <div className="tiles">
        {Object.entries(presets).map(([label, at]) => (
          <button key={label} type="button" className="button" onClick={() => setValue(toFieldTime(at))}>
            {label}
          </button>
        ))}
      </div>
      <TimeField value={value} onChange={setValue} />
      <p className="sheet-note">
        {isReady
          ? "Your other messages do not wait for it. If the session is closed by then, it is resumed. If your computer is asleep, it sends the message when it wakes."
          : "Write the message first, and then come back here."}
      </p>
      <button
        type="button"
        className="button primary"
        disabled={!isReady || sendAt === undefined}
        onClick={() => sendAt && onChoose(sendAt)}
      >
        {sendAt === undefined ? "Choose a time in the future" : `Send ${nameTime(sendAt, now)}`}
      </button>
    </Sheet>
  );
}

function nextMorning(now: number): number {
  const date = new Date(now);
  if (date.getHours() >= MORNING_HOUR) date.setDate(date.getDate() + 1);
  return date.setHours(MORNING_HOUR, 0, 0, 0);
}
