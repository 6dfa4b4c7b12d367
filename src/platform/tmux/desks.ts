/** Someone who pressed a key this recently is still at the desk. */
export const TYPING_MS = 15_000;

/** For `list-clients`. */
export const CLIENT_FORMAT = "#{client_created} #{client_activity} #{client_flags}";

/** A terminal of the user's that is attached. tmux gives its times to the second. */
export interface Desk {
  /** When it attached, took a key or the mouse, or gained or lost the focus. */
  activeAt: number;
  /** There has been activity since the terminal attached. */
  wasUsed: boolean;
  isFocused: boolean;
}

export function parseDesks(lines: string[]): Desk[] {
  const clients = lines.filter(Boolean).map((line) => {
    const [created, activity, flags = ""] = line.split(" ");
    return { created: Number(created), activity: Number(activity), flags: flags.split(",") };
  });
  // Our own client never loses the focus, so without the flag this is a tmux that does not tell.
  const tellsFocus = clients.some(({ flags }) => flags.includes("focused"));
  return clients
    .filter(({ flags }) => !flags.includes("control-mode"))
    .map(({ created, activity, flags }) => ({
      activeAt: activity * 1000,
      // Attaching can reach into the next second.
      wasUsed: activity > created + 1,
      isFocused: flags.includes("focused") || !tellsFocus,
    }));
}

/**
 * The time up to which someone has seen the agent's screen, or 0 if nobody is there. A terminal that is only left attached
 * shows it to nobody, and one that loses the focus may have done so to a screen lock.
 */
export function seenUpTo(desks: Desk[]): number {
  const times = desks
    .filter(({ isFocused }) => isFocused)
    .map(({ activeAt, wasUsed }) => activeAt + (wasUsed ? TYPING_MS : 999));
  return Math.max(0, ...times);
}
