import { BulkLoadError, messageOf } from '../../errors';
import { corrupt, type Place } from '../file-errors';

export interface Codec {
  /** No stored byte stands for more than this many. */
  maxRatio: number;
  /** The stored form, in parts. */
  compress(payload: Buffer): Promise<Buffer[]>;
  /** Never produces more than `limitBytes`, whatever the stored bytes claim. */
  decompress(stored: Buffer, limitBytes: number, place: Place): Promise<Buffer>;
}

/** Loads a library on first use, since most files need none of them. */
export function lazily<T>(load: () => Promise<T>): () => Promise<T> {
  let loading: Promise<T> | undefined;
  return () => (loading ??= load());
}

/** Runs a library on untrusted bytes. Load it first: failing to load says nothing of the file. */
export async function decompressing<T>(place: Place, run: () => T | Promise<T>): Promise<T> {
  try {
    return await run();
  } catch (error) {
    if (error instanceof BulkLoadError) throw error;
    throw corrupt(place, `the block does not decompress (${messageOf(error)})`, error);
  }
}

export function checkExpansion(claimedBytes: number, limitBytes: number, place: Place): void {
  if (claimedBytes <= limitBytes) return;
  throw corrupt(place, `compressed data claims ${claimedBytes} bytes where ${limitBytes} fit`);
}
