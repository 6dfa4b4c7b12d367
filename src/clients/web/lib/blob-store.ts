const TABLE = "blobs";

let opening: Promise<IDBDatabase> | undefined;

/** Stores files across reloads. If the browser refuses, a write does not fail, and a later read finds nothing. */
export const blobStore = {
  async read(key: string): Promise<Blob | undefined> {
    const value = await transact("readonly", (table) => table.get(key));
    return value instanceof Blob ? value : undefined;
  },
  write: (key: string, blob: Blob) => transact("readwrite", (table) => table.put(blob, key)),
  remove: (key: string) => transact("readwrite", (table) => table.delete(key)),
};

async function transact(mode: IDBTransactionMode, act: (table: IDBObjectStore) => IDBRequest): Promise<unknown> {
  try {
    const transaction = (await (opening ??= open())).transaction(TABLE, mode);
    const request = act(transaction.objectStore(TABLE));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch {
    // iOS closes the database under a page that has slept.
    opening = undefined;
    return undefined;
  }
}

function open(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("codetap.uploads");
    request.onupgradeneeded = () => request.result.createObjectStore(TABLE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
