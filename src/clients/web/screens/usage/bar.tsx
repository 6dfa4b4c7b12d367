import type { ReactNode } from "react";

/** The bar is hidden from screen readers, since its figure is always beside it. */
export function Bar({ share, color }: { share: number; color?: string }): ReactNode {
  return (
    <div className="usage-bar" aria-hidden>
      {share > 0 && <div style={{ width: `${share * 100}%`, background: color }} />}
    </div>
  );
}
