import axe from "axe-core";
import type { Page } from "playwright-core";

/** What is wrong with the page as it stands, in light and in dark: axe's findings, small controls, sideways scrolling. */
export async function audit(page: Page): Promise<string[]> {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const faults = await page.evaluate(measure);
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const { violations } = await page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ["violations"] })`);
    for (const { id, nodes } of violations)
      faults.push(
        ...nodes.map(({ html, any }) => `${colorScheme}, ${id}: ${html.slice(0, 120)} ${any[0]?.message ?? ""}`),
      );
  }
  return faults;
}

/** Runs in the page. */
function measure(): string[] {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [role=button], [role=option], [role=tab]";
  // A link inside a sentence is as tall as its line, and an unseen field only catches keys or holds a value.
  const NOT_TARGETS = ".markdown a, .xterm-helper-textarea, textarea.unseen, input[aria-hidden=true]";
  const LEAST_PX = matchMedia("(pointer: fine)").matches ? 36 : 44;
  // Wrapping would spoil these, so each scrolls within itself.
  const KEEP_THEIR_LINES = "pre, pre *, table, .markdown-table, .terminal-frame, .terminal-frame *";
  const root = document.querySelector("dialog[open]") ?? document.documentElement;
  const name = (element: Element): string => element.outerHTML.slice(0, 120);
  const shown = (selector: string): Element[] =>
    [root, ...root.querySelectorAll("*")].filter((element) => element.matches(selector) && element.checkVisibility());

  const small = shown(`:is(${CONTROLS}):not(${NOT_TARGETS})`).flatMap((control) => {
    const { width, height } = (control.closest("label") ?? control).getBoundingClientRect();
    return Math.min(width, height) < LEAST_PX - 0.1
      ? [`${Math.round(width)} by ${Math.round(height)} px: ${name(control)}`]
      : [];
  });
  const wide = shown(`:not(${KEEP_THEIR_LINES}, input)`).flatMap((element) => {
    const { overflowX, overflowY } = getComputedStyle(element);
    // What scrolls only up and down would cut the rest off, which is no better.
    const holds = element.matches("html, #root") || /auto|scroll/.test(overflowX + overflowY);
    return holds && element.scrollWidth > element.clientWidth + 1 ? [`scrolls sideways: ${name(element)}`] : [];
  });
  return [...small, ...wide];
}
