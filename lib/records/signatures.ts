// Tells the binary formats that we read from text. A row may begin with any letters, and TSV may
// hold any bytes, so each test goes past the magic bytes into the format's structure.
/* eslint-disable no-control-regex */
import { readAt } from './binary/input';
import type { InputBytes } from './types';

/** The last byte of an ORC file is the length of its postscript. */
export const MAX_TAIL_BYTES = 256;
export const MAX_AVRO_HEADER_BYTES = 16 * 1024 * 1024;
const MAX_INDEX_BYTES = 256 * 1024;

/** Gives the last bytes, as a character for each. */
export type Tail = () => Promise<string>;

export function looksLikeAvro(top: string): boolean {
  // A long header may put the schema's key beyond the top.
  return /^Obj\x01.*\x16avro\.schema/s.test(top) || /^Obj\x01.{1,4}\x14avro\.codec/s.test(top);
}

/** A file that was cut short has no postscript, but it usually begins with an index. */
export async function looksLikeOrc(top: string, readTail: Tail): Promise<boolean> {
  if (!/^ORC.*[\0-\x08]/s.test(top)) return false;
  return endsLikeOrc(await readTail()) || beginsWithIndex(top.slice(3));
}

/** Its postscript is a protocol buffer, which begins with a length, and then has a codec or the magic. */
export function endsLikeOrc(tail: string): boolean {
  const postscript = tail.slice(-1 - tail.charCodeAt(tail.length - 1));
  return /^\x08[\x80-\xff]*[\0-\x7f](\x10[\0-\x08]|.*\x82\xf4\x03\x03ORC)/s.test(postscript);
}

/** Its first entry has perhaps positions, and then statistics that begin with a count. */
async function beginsWithIndex(stripe: string): Promise<boolean> {
  const entry = /^\n.{1,2}(\n.{1,60})?\x12.{1,2}\x08/s;
  if (entry.test(stripe)) return true;
  // Or else it is in a chunk, after a length and a flag. Only the postscript would name its codec.
  const bytes = Buffer.from(stripe, 'latin1');
  if (bytes[2] !== 0) return false;
  if (bytes[0]! & 1) return entry.test(stripe.slice(3));
  const chunk = bytes.subarray(3, 3 + (bytes.readUInt16LE() >> 1));
  const { CODECS } = await import('./binary/codecs.js');
  for (const decompress of [CODECS.deflate, CODECS.snappy, CODECS.zstd, CODECS.lz4]) {
    try {
      if (entry.test((await decompress(chunk, MAX_INDEX_BYTES)).toString('latin1'))) return true;
    } catch {
      // It is not that codec.
    }
  }
  return false;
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

/** Long entries of the writer's own may precede those that every header has. */
export async function isAvro(file: InputBytes, firstBytes: Buffer): Promise<boolean> {
  const top = firstBytes.toString('latin1');
  if (!top.startsWith('Obj\x01')) return false;
  if (looksLikeAvro(top)) return true;
  const longerTop = await readAt(file, 0, Math.min(file.sizeBytes, MAX_AVRO_HEADER_BYTES));
  return looksLikeAvro(longerTop.toString('latin1'));
}

export const isOrc = ofFile(looksLikeOrc);
export const isParquet = ofFile(looksLikeParquet);
