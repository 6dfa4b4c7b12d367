// The second tap of a double tap must not press what the first one brought under the finger.

export const GUARD_MS = 400;
/** How long to watch after a tap, since its effect may have to come back from the daemon first. */
const WATCH_MS = 1500;
const CONTROLS = "button, a[href], label, summary";
/** Two taps of one finger do not land on the same pixel. */
const AROUND = [-16, 0, 16].flatMap((x) => [-16, 0, 16].map((y) => ({ x, y })));

const timers = new WeakMap<HTMLElement, ReturnType<typeof setTimeout>>();

/** Makes the element ignore taps for as long as a double tap lasts. `base.css` gives the attribute that effect. */
export function guard(element: HTMLElement): void {
  clearTimeout(timers.get(element));
  element.toggleAttribute("data-guarded", true);
  timers.set(
    element,
    setTimeout(() => element.removeAttribute("data-guarded"), GUARD_MS),
  );
}

export function isGuarded(element: HTMLElement): boolean {
  return element.hasAttribute("data-guarded");
}

/**
 * After each tap, guards every control that appears at that spot, slides there or changes its words: the next row of a
 * list, the button under a sheet that has closed, Stop in place of Send. The same control can be tapped again at once.
 */
export function guardDoubleTaps(): void {
  let stopWatching = (): void => undefined;
  const onClick = ({ clientX, clientY, detail }: MouseEvent): void => {
    // A click that came from a key has no position.
    if (detail === 0) return;
    stopWatching();
    const look = (): Spot[] => AROUND.map(({ x, y }) => spotAt(clientX + x, clientY + y));
    const first = look();
    const observer = new MutationObserver(() => {
      for (const [index, { control, words }] of look().entries()) {
        const wasThere = control === first[index]?.control && words === first[index]?.words;
        if (!control || wasThere) continue;
        first[index] = { control, words };
        guard(control);
      }
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    const timer = setTimeout(() => observer.disconnect(), WATCH_MS);
    stopWatching = () => {
      clearTimeout(timer);
      observer.disconnect();
    };
  };
  document.addEventListener("click", onClick, { capture: true });
}

interface Spot {
  control?: HTMLElement;
  words?: string | null;
}

function spotAt(x: number, y: number): Spot {
  const control = document.elementFromPoint(x, y)?.closest<HTMLElement>(CONTROLS) ?? undefined;
  return { control, words: control?.textContent };
}
