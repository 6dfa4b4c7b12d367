import { useEffect, useRef, useState } from "react";
import type { ReactNode } from "react";

/** Phones hide their scroll bars, and nobody should approve a command believing they have seen all of it. */
export function RequestBody({ children }: { children: ReactNode }): ReactNode {
  const end = useRef<HTMLDivElement>(null);
  const [more, setMore] = useState(false);

  useEffect(() => {
    if (!end.current) return undefined;
    const observer = new IntersectionObserver((entries) => setMore(!entries.at(-1)?.isIntersecting), {
      root: end.current.parentElement,
      rootMargin: "4px",
    });
    observer.observe(end.current);
    return () => observer.disconnect();
  }, []);

  return (
    <div className="request-body">
      <div className="request-content">{children}</div>
      <div ref={end} />
      {more && (
        <p className="request-more">
          <span>Scroll for more</span>
        </p>
      )}
    </div>
  );
}
