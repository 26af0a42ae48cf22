const scratch = new DataView(new ArrayBuffer(8));

/** For a safe integer. `BigInt()` calls into the runtime, and takes several times as long. */
export function bigintOf(value: number): bigint {
  scratch.setInt32(0, value, true);
  scratch.setInt32(4, Math.floor(value / 2 ** 32), true);
  return scratch.getBigInt64(0, true);
}
