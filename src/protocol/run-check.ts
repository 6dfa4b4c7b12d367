/** The name of the `call` that asks a run's caller with `checksData` about `{data}`. No host tool can have it. */
export const CHECK_CALL = "$check";
