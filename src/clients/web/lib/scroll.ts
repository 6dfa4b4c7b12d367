/** A ref for a log, whose last lines matter most. */
export function showEnd(log: HTMLElement | null): void {
  log?.scrollTo({ top: log.scrollHeight });
}
