/**
 * Bytes, as a string with one character for each. Text is in UTF-8. Such strings are cut, joined
 * and compared far faster than Buffers, and text that is not valid UTF-8 passes through unharmed.
 */
export type ByteString = string;

const NOT_ASCII = /[\x80-\uffff]/;
/** Below this, a loop beats the fixed cost of a call into the runtime. */
const SHORT_BYTES = 24;

export function isAscii(text: string): boolean {
  return !NOT_ASCII.test(text);
}

export function toByteString(text: string): ByteString {
  return isAscii(text) ? text : Buffer.from(text).toString('latin1');
}

export function fromByteString(bytes: ByteString): string {
  return isAscii(bytes) ? bytes : toBuffer(bytes).toString();
}

export function toBuffer(bytes: ByteString): Buffer {
  return Buffer.from(bytes, 'latin1');
}

/** Returns where they end. */
export function putByteString(to: Buffer, at: number, bytes: ByteString): number {
  const { length } = bytes;
  if (length > SHORT_BYTES) to.write(bytes, at, 'latin1');
  else for (let i = 0; i < length; i++) to[at + i] = bytes.charCodeAt(i);
  return at + length;
}

/** A big-endian number in two's complement. */
export function signedOf(bytes: ByteString): bigint {
  return BigInt.asIntN(8 * bytes.length, BigInt(`0x0${toBuffer(bytes).toString('hex')}`));
}
