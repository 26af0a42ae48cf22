// Counts and finds characters in UTF-8, or bytes in a binary value, without making a list of them.
import type { ByteString } from '../../values/byte-string';

export interface Units {
  countIn(text: ByteString): number;
  /** The offset that lies so many units after `from`, or else the end. */
  skip(text: ByteString, from: number, units: number): number;
}

export const BYTE_UNITS: Units = {
  countIn: (text) => text.length,
  skip: (text, from, units) => Math.min(text.length, from + Math.max(0, units)),
};

/** A byte that is not part of any character counts as one. */
export const CHARACTERS: Units = {
  countIn(text) {
    let count = 0;
    for (let at = 0; at < text.length; at = nextCharacter(text, at)) count++;
    return count;
  },
  skip(text, from, units) {
    let at = from;
    for (let left = units; left > 0 && at < text.length; left--) at = nextCharacter(text, at);
    return at;
  },
};

function nextCharacter(text: ByteString, at: number): number {
  let next = at + 1;
  if (text.charCodeAt(at) < 0xc0) return next;
  while (next < text.length && (text.charCodeAt(next) & 0xc0) === 0x80) next++;
  return next;
}
