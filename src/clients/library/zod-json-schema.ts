// A module of its own, so that loading it on demand does not keep all of zod in the build.
export { toJSONSchema } from "zod";
