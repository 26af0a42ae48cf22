/** The two stored forms of an index block (NoOpIndexBlockEncoder). */
import { ByteWriter } from '../../bytes/byte-writer';
import type { Place } from '../file-errors';
import { HEADER_BYTES, MAX_BLOCK_BYTES, type BlockRef } from './block';
import { ByteReader } from './byte-reader';

export interface IndexEntry extends BlockRef {
  /** At or before the block's first key, and after every key of the block before. */
  key: Buffer;
}

const REF_BYTES = 12;

/** Roughly what an entry takes, in either form. */
export function entryBytes({ key }: IndexEntry): number {
  return 4 + REF_BYTES + key.length;
}

/** The root form: for each entry a reference and a length-prefixed key. */
export function readRootEntries(input: ByteReader, count: number): IndexEntry[] {
  if (count < 0 || count * (REF_BYTES + 1) > input.remaining) {
    throw input.corrupt(`an index claims ${count} entries in ${input.remaining} bytes`);
  }
  return readEntries(input, count, () => input.sizedBytes());
}

export function writeRootEntries(out: ByteWriter, entries: readonly IndexEntry[]): ByteWriter {
  for (const { offset, sizeBytes, key } of entries)
    out.int64(offset).int32(sizeBytes).sizedBytes(key);
  return out;
}

/** The other form: a count, where each entry starts, where the last ends, and the entries. */
export function parseInnerEntries(payload: Buffer, place: Place): IndexEntry[] {
  const input = new ByteReader(payload, place);
  const count = input.int32();
  if (count < 1) throw input.corrupt(`an index block claims ${count} entries`);
  const marks = new ByteReader(input.slice(4 * (count + 1)), place);
  const base = input.position - marks.int32();
  const readKey = (): Buffer => input.slice(base + marks.int32() - input.position);
  const entries = readEntries(input, count, readKey);
  if (input.remaining > 0) throw input.corrupt('an index block is longer than its entries');
  return entries;
}

export function encodeInnerEntries(entries: readonly IndexEntry[]): Buffer {
  const out = new ByteWriter().int32(entries.length).int32(0);
  let mark = 0;
  for (const { key } of entries) out.int32((mark += REF_BYTES + key.length));
  for (const { offset, sizeBytes, key } of entries) out.int64(offset).int32(sizeBytes).raw(key);
  return out.view();
}

/**
 * An index is written after its blocks and lists them in order. So it can hold no cycle, and no
 * block can be named twice to make a copy larger than its source.
 */
function readEntries(input: ByteReader, count: number, readKey: () => Buffer): IndexEntry[] {
  let previousEnd = 0;
  return Array.from({ length: count }, () => {
    const offset = Number(input.int64());
    const sizeBytes = input.int32();
    const possible = sizeBytes >= HEADER_BYTES && sizeBytes <= MAX_BLOCK_BYTES;
    if (!possible || offset < previousEnd || offset + sizeBytes > input.place.offset) {
      throw input.corrupt(`an index names an impossible block of ${sizeBytes} bytes at ${offset}`);
    }
    previousEnd = offset + sizeBytes;
    return { offset, sizeBytes, key: readKey() };
  });
}
