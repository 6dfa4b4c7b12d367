export interface KeyPress {
  key: string;
  keyCode: number;
  isComposing: boolean;
  shiftKey: boolean;
  ctrlKey: boolean;
  metaKey: boolean;
}

/** Safari ends the composition before the Enter that confirms it, and marks that key only by this code. */
const IME_KEY_CODE = 229;

export function isComposing(press: KeyPress): boolean {
  return press.isComposing || press.keyCode === IME_KEY_CODE;
}

/** A touch keyboard has no Shift+Enter, so there Enter is the newline. */
export function submits(press: KeyPress, touch: boolean): boolean {
  if (press.key !== "Enter" || isComposing(press)) return false;
  return press.ctrlKey || press.metaKey || (!touch && !press.shiftKey);
}
