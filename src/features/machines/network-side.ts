// All that `machines.ts` loads once a machine is joined.
export { join } from "./join.ts";
export { Remote } from "./remote.ts";
export { sweepTunnels } from "./ssh.ts";
