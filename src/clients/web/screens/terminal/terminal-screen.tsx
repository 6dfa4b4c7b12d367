import { Terminal as Emulator } from "@xterm/xterm";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import { useConnection } from "../../connection/hooks.ts";
import { Loading } from "../../ui/placeholder.tsx";
import "@xterm/xterm/css/xterm.css";

interface Props {
  sessionId: string;
  isShell: boolean;
  /** A pane that is wider than the frame is made to fit, however small its text gets. */
  showsWhole: boolean;
  /** Tells whether the pane is too wide to be read at once. */
  onCut: (isCut: boolean) => void;
  onEnded?: () => void;
}

const FONT_SIZE = 13;
/** The padding of `.terminal-host`, both sides together. */
const PADDING = 12;
/** An agent's pane is never narrower than this, so on a phone its text is scaled down a little. */
const AGENT_COLUMNS = 60;
const SMALLEST_SCALE = 0.7;
const PANNED_SCALE = 0.9;
const SETTLE_MS = 120;
/** The emulator draws no cursor until it has had the focus, or has once changed its screen. */
const WAKE_CURSOR = "\x1b[?1049h\x1b[?1049l";

/**
 * The pane takes the size of this frame. While a desk is attached, it keeps the desk's size, and the user pans over
 * it.
 */
export function TerminalScreen({ sessionId, isShell, showsWhole, onCut, onEnded }: Props): ReactNode {
  const { link } = useConnection();
  const frame = useRef<HTMLDivElement>(null);
  const host = useRef<HTMLDivElement>(null);
  const [shown, setShown] = useState(false);
  const [measured, setMeasured] = useState({ room: 1, width: 1, height: 1 });
  const ended = useEffectEvent(() => onEnded?.());

  useEffect(() => {
    const [outer, inner] = [frame.current, host.current];
    if (!outer || !inner) return undefined;
    const emulator = openEmulator(inner);
    const cell = {
      width: (inner.offsetWidth - PADDING) / emulator.cols,
      height: (inner.offsetHeight - PADDING) / emulator.rows,
    };
    let watched: { size: string; stop(): void } | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;

    function watch(room: HTMLElement): void {
      const size = sizeFor(room, cell, isShell ? 20 : AGENT_COLUMNS);
      if (watched?.size === JSON.stringify(size)) return;
      watched?.stop();
      const stop = link.watchTerminal({ sessionId, shell: isShell || undefined, size }, (output) => {
        const { data, size: given } = output;
        if (output.ended) return ended();
        // Writes are queued, so the reset must wait for those before it.
        if (given) {
          emulator.write("", () => {
            emulator.reset();
            emulator.resize(given.columns, given.rows);
            setShown(true);
          });
        }
        emulator.write(given ? WAKE_CURSOR + data : data);
      });
      watched = { size: JSON.stringify(size), stop };
    }

    const observer = new ResizeObserver(() => {
      setMeasured({ room: outer.offsetWidth, width: inner.offsetWidth, height: inner.offsetHeight });
      clearTimeout(timer);
      timer = setTimeout(watch, SETTLE_MS, outer);
    });
    observer.observe(outer);
    observer.observe(inner);
    watch(outer);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
      watched?.stop();
      emulator.dispose();
    };
  }, [link, sessionId, isShell]);

  const fitting = Math.min(1, measured.room / measured.width);
  const isCut = shown && fitting < SMALLEST_SCALE;
  useEffect(() => onCut(isCut), [onCut, isCut]);
  const scale = isCut && !showsWhole ? PANNED_SCALE : fitting;
  return (
    <div
      ref={frame}
      className="terminal-frame"
      role="region"
      aria-label="Terminal screen"
      tabIndex={isCut ? 0 : undefined}
    >
      {!shown && <Loading label="Waiting for the screen…" />}
      <div
        className="terminal-scaled"
        style={{ width: measured.width * scale, height: shown ? measured.height * scale : 0 }}
      >
        <div ref={host} className="terminal-host" style={{ transform: `scale(${scale})` }} />
      </div>
    </div>
  );
}

/** Nothing listens to its `onData`: tmux has already answered the pane's queries, and a second answer would be typing. */
function openEmulator(host: HTMLElement): Emulator {
  const style = getComputedStyle(host);
  const emulator = new Emulator({
    disableStdin: true,
    scrollback: 0,
    cursorInactiveStyle: "block",
    fontSize: FONT_SIZE,
    fontFamily: style.fontFamily,
    theme: { background: style.backgroundColor, foreground: style.color },
    // The agent chose its colours for the desk's theme, which may be a light one.
    minimumContrastRatio: 4.5,
  });
  emulator.open(host);
  emulator.attachCustomKeyEventHandler(() => false);
  emulator.textarea?.setAttribute("tabindex", "-1");
  return emulator;
}

function sizeFor(
  room: HTMLElement,
  cell: { width: number; height: number },
  fewest: number,
): { columns: number; rows: number } {
  const within = (value: number, least: number, most: number): number =>
    Math.max(least, Math.min(most, Math.floor(value)));
  const columns = within((room.offsetWidth - PADDING) / cell.width, fewest, 400);
  const scale = Math.min(1, room.offsetWidth / (columns * cell.width + PADDING));
  return { columns, rows: within((room.offsetHeight / scale - PADDING) / cell.height, 5, 200) };
}
