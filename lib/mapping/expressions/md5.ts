// MD5, as RFC 1321 defines it. For a short key, a call into OpenSSL costs more than the hash does.
import { createHash } from 'node:crypto';
import type { ByteString } from '../../values/byte-string';

const BLOCK_WORDS = 16;
/** Two blocks, less the end mark and the length. */
const SHORT_BYTES = 119;

const STEPS = [...Array(64).keys()];
const SINES = Int32Array.from(STEPS, (i) => Math.floor(2 ** 32 * Math.abs(Math.sin(i + 1))));
const ROUND_SHIFTS = [7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21];
const SHIFTS = Uint8Array.from(STEPS, (i) => ROUND_SHIFTS[4 * (i >> 4) + (i % 4)]!);
const WORD_ORDER = Uint8Array.from(STEPS, (i) => [i, 5 * i + 1, 3 * i + 5, 7 * i][i >> 4]! % 16);
const HEX_DIGITS = Uint8Array.from('0123456789abcdef', (digit) => digit.charCodeAt(0));

const words = new Int32Array(2 * BLOCK_WORDS);
const state = new Int32Array(4);
const hex = new Array<number>(32).fill(0);

/** In hexadecimal. */
export function md5(bytes: ByteString): ByteString {
  if (bytes.length > SHORT_BYTES) return createHash('md5').update(bytes, 'latin1').digest('hex');
  const end = pad(bytes);
  state[0] = 0x67452301;
  state[1] = 0xefcdab89;
  state[2] = 0x98badcfe;
  state[3] = 0x10325476;
  for (let at = 0; at < end; at += BLOCK_WORDS) mix(at);
  for (let i = 0; i < 16; i++) {
    const byte = state[i >> 2]! >> (8 * (i & 3));
    hex[2 * i] = HEX_DIGITS[(byte >> 4) & 15]!;
    hex[2 * i + 1] = HEX_DIGITS[byte & 15]!;
  }
  return String.fromCharCode.apply(null, hex);
}

/** Returns how many words the padded message takes. */
function pad(bytes: ByteString): number {
  const { length } = bytes;
  const end = BLOCK_WORDS * (1 + ((length + 8) >> 6));
  for (let i = 0; i < end; i++) words[i] = 0;
  for (let i = 0; i < length; i++) words[i >> 2]! |= bytes.charCodeAt(i) << (8 * (i & 3));
  words[length >> 2]! |= 0x80 << (8 * (length & 3));
  words[end - 2] = 8 * length;
  return end;
}

function mix(at: number): void {
  let a = state[0]!;
  let b = state[1]!;
  let c = state[2]!;
  let d = state[3]!;
  for (let i = 0; i < 64; i++) {
    let bits: number;
    if (i < 32) bits = i < 16 ? (b & c) | (~b & d) : (b & d) | (c & ~d);
    else bits = i < 48 ? b ^ c ^ d : c ^ (b | ~d);
    const sum = (a + bits + SINES[i]! + words[at + WORD_ORDER[i]!]!) | 0;
    const shift = SHIFTS[i]!;
    a = d;
    d = c;
    c = b;
    b = (b + ((sum << shift) | (sum >>> (32 - shift)))) | 0;
  }
  state[0]! += a;
  state[1]! += b;
  state[2]! += c;
  state[3]! += d;
}
