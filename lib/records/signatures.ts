// Tells the binary formats that we read from text. A row may begin with any letters, and TSV may
// hold any bytes, so each test goes past the magic bytes into the format's structure.
/* eslint-disable no-control-regex */
import { readAt } from './binary/input';
import type { InputBytes } from './types';

/** The last byte of an ORC file is the length of its postscript. */
const MAX_TAIL_BYTES = 256;

/** Gives the last bytes, as a character for each. */
export type Tail = () => Promise<string>;

export function looksLikeAvro(top: string): boolean {
  // A long header may put the schema's key beyond the top.
  return /^Obj\x01.*\x16avro\.schema/s.test(top) || /^Obj\x01.{1,4}\x14avro\.codec/s.test(top);
}

/** Its postscript is a protocol buffer, which begins with a length and a codec. */
export async function looksLikeOrc(top: string, readTail: Tail): Promise<boolean> {
  if (!/^ORC.*[\0-\x08]/s.test(top)) return false;
  const tail = await readTail();
  const postscript = tail.slice(-1 - tail.charCodeAt(tail.length - 1));
  return /^\x08[\x80-\xff]*[\0-\x7f]\x10[\0-\x08]/.test(postscript);
}

/** It begins with a page's header, or else ends with its footer's length and the magic again. */
export async function looksLikeParquet(top: string, readTail: Tail): Promise<boolean> {
  if (/^PAR1\x15[\0\x04\x06]\x15/.test(top)) return true;
  return /^PAR[1E].*[\0-\x08\x15]/s.test(top) && /\0PAR[1E]$/.test(await readTail());
}

const ofFile =
  (test: (top: string, readTail: Tail) => boolean | Promise<boolean>) =>
  (file: InputBytes, firstBytes: Buffer): boolean | Promise<boolean> =>
    test(firstBytes.toString('latin1'), async () => {
      const length = Math.min(MAX_TAIL_BYTES, file.sizeBytes);
      return (await readAt(file, file.sizeBytes - length, length)).toString('latin1');
    });

export const isAvro = ofFile(looksLikeAvro);
export const isOrc = ofFile(looksLikeOrc);
export const isParquet = ofFile(looksLikeParquet);
