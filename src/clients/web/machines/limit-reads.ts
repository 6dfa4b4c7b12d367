import type { Transport } from "../../api/api.ts";

/** A browser opens six connections to a host, and all machines share the front's. */
const MOST_OF_ALL = 4;
const MOST_OF_ONE = 3;

const limitAll = limiter(MOST_OF_ALL);

/** Limits parallel reads, so that a machine that has stopped answering cannot use up those connections. */
export function limitReads(transport: Transport): Transport {
  const limitOne = limiter(MOST_OF_ONE);
  return (...call) => (call[0] === "GET" ? limitOne(() => limitAll(() => transport(...call))) : transport(...call));
}

function limiter(most: number): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (work) => {
    if (running < most) running++;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else running--;
    }
  };
}
