import { plainText } from "../../protocol/text.ts";

/** What a pane shows at one moment. */
export interface Screen {
  /** One per row, without trailing space. */
  lines: string[];
  /** The same rows with their colour sequences. */
  styled: string[];
  title: string;
  /** The agents park the real cursor in whatever has the focus, also while they hide it. */
  cursor: { x: number; y: number; isShown?: boolean };
}

export function toScreen(styled: string[], title: string, cursor: Screen["cursor"]): Screen {
  const lines = styled.map((line) => plainText(line).replaceAll("\u00a0", " ").trimEnd());
  return { lines, styled, title: title.trim(), cursor };
}

export const BLANK_SCREEN: Screen = toScreen([], "", { x: 0, y: 0 });
