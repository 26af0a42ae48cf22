import { crc32, crc32c } from '@node-rs/crc32';
import { sum } from '../../lists';
import type { Codec } from '../codecs';
import { corrupt, type Place } from '../file-errors';
import type { HFileInfo } from '../types';

/** BlockType. */
export const MAGIC = {
  data: 'DATABLK*',
  encodedData: 'DATABLKE',
  leafIndex: 'IDXLEAF2',
  intermediateIndex: 'IDXINTE2',
  rootIndex: 'IDXROOT2',
  bloomChunk: 'BLMFBLK2',
  generalBloom: 'BLMFMET2',
  deleteFamilyBloom: 'DFBLMET2',
  meta: 'METABLKc',
  fileInfo: 'FILEINF2',
} as const;
export type Magic = (typeof MAGIC)[keyof typeof MAGIC];
const MAGICS = new Set<string>(Object.values(MAGIC));

export const HEADER_BYTES = 33;
/** Bounds what one length field can make us allocate. HBase's default cell limit is 10 MiB. */
export const MAX_BLOCK_BYTES = 256 * 1024 * 1024;

const AT = {
  sizeAfterHeader: 8,
  uncompressedSize: 12,
  previousOffset: 16,
  checksumType: 24,
  bytesPerChecksum: 25,
  payloadEnd: 29,
} as const;

const CHECKSUM_NAMES = ['NONE', 'CRC32', 'CRC32C'] as const;
const CHECKSUMS = [undefined, crc32, crc32c];
const CRC32C = 2;
const BYTES_PER_CHECKSUM = 16 * 1024;

/** Where a whole block is: header, payload and checksums. */
export interface BlockRef {
  offset: number;
  sizeBytes: number;
}

export function hasBlockMagic(bytes: Buffer): boolean {
  return MAGICS.has(bytes.toString('latin1', 0, 8));
}

/** The size of the block that starts with this header, of which `roomBytes` can exist. */
export function blockSize(header: Buffer, roomBytes: number, place: Place): number {
  if (header.length < HEADER_BYTES || !hasBlockMagic(header)) {
    throw corrupt(place, 'no block starts here');
  }
  const sizeBytes = HEADER_BYTES + header.readUInt32BE(AT.sizeAfterHeader);
  const limit = Math.min(roomBytes, MAX_BLOCK_BYTES);
  if (sizeBytes > limit) {
    throw corrupt(place, `the block claims ${sizeBytes} bytes, and at most ${limit} are possible`);
  }
  return sizeBytes;
}

/** One block as it is stored, with a sound header and checksums. */
export class Block {
  readonly magic: Magic;

  private constructor(
    readonly bytes: Buffer,
    readonly place: Place,
  ) {
    this.magic = bytes.toString('latin1', 0, 8) as Magic;
  }

  static parse(bytes: Buffer, place: Place, expected?: Magic): Block {
    const sizeBytes = blockSize(bytes, bytes.length, place);
    if (sizeBytes !== bytes.length) {
      throw corrupt(place, `the block claims ${sizeBytes} bytes and its index ${bytes.length}`);
    }
    const block = new Block(bytes, place);
    block.checkHeader();
    block.checkChecksums();
    if (expected && block.magic !== expected) {
      throw corrupt(place, `expected a ${expected} block and found ${block.magic}`);
    }
    return block;
  }

  /** The block is complete once `linkTo` has been called. */
  static async create(magic: Magic, payload: Buffer, codec: Codec): Promise<Block> {
    const parts = await codec.compress(payload);
    const payloadEnd = HEADER_BYTES + sum(parts, (part) => part.length);
    const bytes = Buffer.allocUnsafe(payloadEnd + 4 * Math.ceil(payloadEnd / BYTES_PER_CHECKSUM));
    bytes.write(magic, 'latin1');
    bytes.writeUInt32BE(bytes.length - HEADER_BYTES, AT.sizeAfterHeader);
    bytes.writeUInt32BE(payload.length, AT.uncompressedSize);
    bytes[AT.checksumType] = CRC32C;
    bytes.writeUInt32BE(BYTES_PER_CHECKSUM, AT.bytesPerChecksum);
    bytes.writeUInt32BE(payloadEnd, AT.payloadEnd);
    parts.reduce((at, part) => at + part.copy(bytes, at), HEADER_BYTES);
    const block = new Block(bytes, { name: 'new block', offset: 0 });
    block.writeChecksums(BYTES_PER_CHECKSUM, payloadEnd);
    return block;
  }

  get uncompressedBytes(): number {
    return this.bytes.readUInt32BE(AT.uncompressedSize);
  }

  get previousOffset(): number {
    return Number(this.bytes.readBigInt64BE(AT.previousOffset));
  }

  get checksumName(): HFileInfo['checksum'] {
    return CHECKSUM_NAMES[this.checksumType]!;
  }

  get storedPayload(): Buffer {
    return this.bytes.subarray(HEADER_BYTES, this.payloadEnd);
  }

  async payload(codec: Codec): Promise<Buffer> {
    const { storedPayload, uncompressedBytes, place } = this;
    if (uncompressedBytes > storedPayload.length * codec.maxRatio) {
      throw corrupt(
        place,
        `${storedPayload.length} stored bytes cannot expand to ${uncompressedBytes}`,
      );
    }
    const payload = await codec.decompress(storedPayload, uncompressedBytes, place);
    if (payload.length !== uncompressedBytes) {
      throw corrupt(
        place,
        `the block holds ${payload.length} bytes and claims ${uncompressedBytes}`,
      );
    }
    return payload;
  }

  /** Names, in place, the previous block of this type. Reverse scans follow that link. */
  linkTo(previousOffset: number): void {
    this.bytes.writeBigInt64BE(BigInt(previousOffset), AT.previousOffset);
    this.writeChecksums(0, HEADER_BYTES);
  }

  clone(): Block {
    return new Block(Buffer.from(this.bytes), this.place);
  }

  private get checksumType(): number {
    return this.bytes[AT.checksumType]!;
  }

  private get bytesPerChecksum(): number {
    return this.bytes.readUInt32BE(AT.bytesPerChecksum);
  }

  private get payloadEnd(): number {
    return this.bytes.readUInt32BE(AT.payloadEnd);
  }

  private checkHeader(): void {
    const { checksumType, payloadEnd, uncompressedBytes, place } = this;
    if (checksumType >= CHECKSUMS.length) {
      throw corrupt(place, `the block has the unknown checksum type ${checksumType}`);
    }
    const spare = this.bytes.length - payloadEnd;
    const needed = checksumType === 0 ? spare : 4 * Math.ceil(payloadEnd / this.bytesPerChecksum);
    if (payloadEnd < HEADER_BYTES || spare < 0 || spare !== needed) {
      throw corrupt(place, "the sizes in the block's header disagree");
    }
    if (uncompressedBytes > MAX_BLOCK_BYTES) {
      throw corrupt(
        place,
        `the block expands to ${uncompressedBytes} bytes, above the limit of ${MAX_BLOCK_BYTES}`,
      );
    }
  }

  private checkChecksums(): void {
    // One flipped bit can turn the type into "none". Writers without checksums store zeros.
    if (this.checksumType === 0 && this.bytes.subarray(this.payloadEnd).some(Boolean)) {
      throw corrupt(this.place, 'the block has checksums but its header names none');
    }
    this.eachChecksum(0, this.payloadEnd, (computed, at, start) => {
      const stored = this.bytes.readUInt32BE(at);
      if (stored === computed) return;
      const sums = `stored ${stored.toString(16)}, computed ${computed.toString(16)}`;
      const from = this.place.offset + start;
      throw corrupt(
        this.place,
        `${this.checksumName} mismatch in the bytes from ${from} (${sums})`,
      );
    });
  }

  private writeChecksums(from: number, to: number): void {
    this.eachChecksum(from, to, (computed, at) => this.bytes.writeUInt32BE(computed, at));
  }

  /** Visits the chunks that start in [from, to). `from` is the start of a chunk. */
  private eachChecksum(
    from: number,
    to: number,
    visit: (computed: number, at: number, start: number) => void,
  ): void {
    const checksum = CHECKSUMS[this.checksumType];
    if (!checksum) return;
    const { bytes, bytesPerChecksum, payloadEnd } = this;
    for (let start = from; start < to; start += bytesPerChecksum) {
      const chunk = bytes.subarray(start, Math.min(start + bytesPerChecksum, payloadEnd));
      visit(checksum(chunk), payloadEnd + 4 * (start / bytesPerChecksum), start);
    }
  }
}
