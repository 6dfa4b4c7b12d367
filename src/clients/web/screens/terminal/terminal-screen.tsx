import "@xterm/xterm/css/xterm.css";
import { Terminal as Emulator } from "@xterm/xterm";
import { useEffect, useRef, useState } from "react";
import type { ReactNode } from "react";
import { useConnection } from "../../connection/hooks.ts";
import { Loading } from "../../ui/placeholder.tsx";

const FONT_SIZE = 13;

/** The pane at the size it has at the desk: scaled down to fit, or at full size to pan over. */
export function TerminalScreen({ sessionId, zoomed }: { sessionId: string; zoomed: boolean }): ReactNode {
  const { link } = useConnection();
  const frame = useRef<HTMLDivElement>(null);
  const host = useRef<HTMLDivElement>(null);
  const [shown, setShown] = useState(false);
  const [measured, setMeasured] = useState({ room: 1, width: 1, height: 1 });

  useEffect(() => {
    if (!host.current) return undefined;
    const style = getComputedStyle(host.current);
    // Nothing listens to its `onData`: tmux has already answered the agent's terminal queries, and a second answer
    // would arrive as typing.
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
    emulator.open(host.current);
    const unwatch = link.watchTerminal({ sessionId }, ({ data, size }) => {
      // Writes are queued, so the reset must wait for those before it.
      if (size) {
        emulator.write("", () => {
          emulator.reset();
          emulator.resize(size.columns, size.rows);
          setShown(true);
        });
      }
      emulator.write(data);
    });
    return () => {
      unwatch();
      emulator.dispose();
    };
  }, [link, sessionId]);

  useEffect(() => {
    const [outer, inner] = [frame.current, host.current];
    if (!outer || !inner) return undefined;
    const observer = new ResizeObserver(() =>
      setMeasured({ room: outer.clientWidth, width: inner.offsetWidth, height: inner.offsetHeight }),
    );
    observer.observe(outer);
    observer.observe(inner);
    return () => observer.disconnect();
  }, []);

  const scale = zoomed ? 1 : Math.min(1, measured.room / measured.width);
  return (
    <div ref={frame} className="terminal-frame" role="region" aria-label="Terminal screen">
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
