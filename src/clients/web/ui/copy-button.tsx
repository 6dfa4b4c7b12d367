import { useEffect, useState } from "react";
import type { ReactNode } from "react";

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): ReactNode {
  const [outcome, setOutcome] = useState<string>();
  useEffect(() => {
    if (!outcome) return undefined;
    const timer = setTimeout(() => setOutcome(undefined), 2000);
    return () => clearTimeout(timer);
  }, [outcome]);

  return (
    <button
      type="button"
      className="button quiet"
      onClick={(event) =>
        void copy(text, event.currentTarget).then((copied) => setOutcome(copied ? "Copied" : "Not copied"))
      }
    >
      {outcome ?? label}
    </button>
  );
}

/** `navigator.clipboard` is withheld on plain HTTP. */
async function copy(text: string, button: HTMLElement): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyFromField(text, button);
  }
}

/** The field goes beside the button, as a modal makes all else inert. */
function copyFromField(text: string, button: HTMLElement): boolean {
  const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  field.style.cssText = "position: fixed; top: 0; opacity: 0; font-size: 16px";
  button.after(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  button.focus({ preventScroll: true });
  return copied;
}
