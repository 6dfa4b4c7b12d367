import type { ReactNode } from "react";

const PATHS = {
  back: "m15 5-7 7 7 7",
  chevron: "m9 6 6 6-6 6",
  down: "M12 5v14m-6-6 6 6 6-6",
  up: "M12 19V5m-6 6 6-6 6 6",
  plus: "M12 5v14M5 12h14",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M13 7a2 2 0 1 0 4 0 2 2 0 0 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 0 0-4 0",
  usage: "M6 20v-7m6 7V4m6 16V9",
  more: "M4.5 12h1m6 0h1m6 0h1",
  terminal: "m5 7 5 5-5 5m8 0h6",
  folder: "M3 7a2 2 0 0 1 2-2h4l2 3h8a2 2 0 0 1 2 2v7a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  file: "M14 3H7a2 2 0 0 0-2 2v14a2 2 0 0 0 2 2h10a2 2 0 0 0 2-2V8zm0 0v5h5",
  picture: "M4 5h16v14H4zm0 11 5-5 4 4 2-2 5 5M15.5 9h.01",
  camera: "M3 8h4l2-3h6l2 3h4v11H3zm9 2a3 3 0 1 0 0 6 3 3 0 0 0 0-6",
  microphone: "M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zm-3 5a6 6 0 0 0 12 0m-6 6v4",
  changes: "M12 4v10M7 9h10M7 19h10",
  refresh: "M20 5v5h-5m4.5 0a8 8 0 1 0 0 5",
  clock: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18m0 4v5l3 2",
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  edit: "m4 20 1-5L16 4l4 4L9 19zM14 6l4 4",
  close: "M6 6l12 12M18 6 6 18",
  check: "m5 12 5 5 9-10",
  globe: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18",
  outside: "M14 4h6v6m0-6-9 9m7 1v6H4V6h6",
  side: "M3 5h18v14H3zm11 0v14",
  flag: "M5 21V4m0 1h13l-3 4 3 4H5",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14m5 12 4 4",
};
export type IconName = keyof typeof PATHS;

/** An icon is hidden from screen readers, since it always has a label beside it. */
export function Icon({ name, size = 20 }: { name: IconName; size?: number }): ReactNode {
  return <Glyph className="icon" path={PATHS[name]} size={size} />;
}

/** A path on a grid of 24, for a screen that has icons of its own. */
export function Glyph({ path, size, className }: { path: string; size: number; className?: string }): ReactNode {
  return (
    <svg
      className={className}
      style={{ flex: "none" }}
      width={size}
      height={size}
      viewBox="0 0 24 24"
      fill="none"
      stroke="currentColor"
      strokeWidth="2"
      strokeLinecap="round"
      strokeLinejoin="round"
      aria-hidden
    >
      <path d={path} />
    </svg>
  );
}
