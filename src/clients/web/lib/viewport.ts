/** iOS lays its keyboard over the page instead of resizing it, so the app sizes itself to what stays visible. */
export function followVisualViewport(): void {
  const viewport = window.visualViewport;
  if (!viewport) return;
  const { style } = document.documentElement;
  const update = (): void => {
    const covered = viewport.scale < 1.01 && document.documentElement.clientHeight - viewport.height > 100;
    style.setProperty("--app-height", covered ? `${viewport.height}px` : null);
    style.setProperty("--app-top", covered ? `${viewport.offsetTop}px` : null);
    style.setProperty("--safe-bottom", covered ? "0px" : null);
  };
  viewport.addEventListener("resize", update);
  viewport.addEventListener("scroll", update);
}
