import type { ReactNode } from "react";

/** The drawing of public/icon.svg. As an image it would show broken while offline. */
export function Logo({ size }: { size: number }): ReactNode {
  return (
    <svg width={size} height={size} role="img" aria-label="CodeTap" viewBox="0 0 64 64">
      <rect width="64" height="64" rx="14" fill="#5548d9" />
      <path
        d="m16 22 10 10-10 10"
        fill="none"
        stroke="#fff"
        strokeWidth="5"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
      <circle cx="41" cy="36" r="4.5" fill="#fff" />
      <circle cx="41" cy="36" r="9" fill="none" stroke="#fff" strokeOpacity=".45" strokeWidth="2" />
    </svg>
  );
}
