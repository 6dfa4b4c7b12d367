/** A page that empties its origin's storage, and then goes to `path`. Some browsers apply `Clear-Site-Data` to every port of a host. */
export function freshStart(path: string): string {
  return `<!doctype html><title>Preview</title><script type="module">
try {
  localStorage.clear();
  sessionStorage.clear();
  for (const { name } of await indexedDB.databases()) indexedDB.deleteDatabase(name);
  for (const name of (await globalThis.caches?.keys()) ?? []) await caches.delete(name);
} finally {
  location.replace(${JSON.stringify(path).replaceAll("<", "\\u003c")});
}
</script>`;
}
