import { ByteWriter } from '../../bytes/byte-writer';
import type { ByteReader } from '../format/byte-reader';
import { readRootEntries, writeRootEntries, type IndexEntry } from '../format/index-format';

const VERSION = 3;

/** A CompoundBloomFilter: independent chunks, each serving the keys from its own first one on. */
export interface BloomIndex {
  sizeBytes: number;
  hashCount: number;
  hashType: number;
  keyCount: number;
  maxKeys: number;
  /** Empty if the chunks' keys are plain bytes, and not cell keys. */
  comparator: Buffer;
  chunks: IndexEntry[];
}

export function parseBloomIndex(input: ByteReader): BloomIndex {
  const version = input.int32();
  if (version !== VERSION) throw input.corrupt(`a Bloom filter has the unknown version ${version}`);
  const sizeBytes = readCount(input);
  const [hashCount, hashType] = [input.int32(), input.int32()];
  const [keyCount, maxKeys] = [readCount(input), readCount(input)];
  const chunkCount = input.int32();
  const comparator = input.sizedBytes();
  const chunks = readRootEntries(input, chunkCount);
  if (input.remaining > 0) throw input.corrupt('a Bloom filter lists more chunks than it claims');
  return { sizeBytes, hashCount, hashType, keyCount, maxKeys, comparator, chunks };
}

export function encodeBloomIndex(index: BloomIndex): Buffer {
  const out = new ByteWriter().int32(VERSION).int64(index.sizeBytes);
  out.int32(index.hashCount).int32(index.hashType).int64(index.keyCount).int64(index.maxKeys);
  out.int32(index.chunks.length).sizedBytes(index.comparator);
  return writeRootEntries(out, index.chunks).view();
}

function readCount(input: ByteReader): number {
  const count = Number(input.int64());
  if (count >= 0 && Number.isSafeInteger(count)) return count;
  throw input.corrupt(`a Bloom filter has the impossible count ${count}`);
}
