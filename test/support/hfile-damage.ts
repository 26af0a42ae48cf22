import { decodeMessage, encodeMessage } from '../../lib/hfile/format/messages';
import { ByteReader } from '../../lib/hfile/format/byte-reader';
import { TRAILER_BYTES } from '../../lib/hfile/format/trailer';
import { blocksOf, HEADER_BYTES, repairChecksums, type StoredBlock } from './hfile-blocks';
import type { Random } from './hfile-cells';

const TRAILER_MAGIC_BYTES = 8;
const VERSION_BYTES = 4;
/** Covers the trailer's message, and little of the padding after it. */
const TRAILER_FIELD_BYTES = 100;
const EDGE_BYTES = [0, 1, 0x7f, 0x80, 0xff];
const EDGE_INTS = [0, 1, -1, 32, 0x7fff, 0xffff, 2 ** 27, 2 ** 28, 2 ** 31 - 1, -(2 ** 31)];

/** A copy of the file in which one block is changed, as if its writer had been at fault. */
export function withBlock(
  file: Buffer,
  block: StoredBlock,
  change: (bytes: Buffer) => void,
): Buffer {
  const copy = Buffer.from(file);
  change(copy.subarray(block.offset, block.payloadEnd));
  repairChecksums(copy, block);
  return copy;
}

/** A copy of a version 3 file with other values for these fields of proto/hfile.proto. */
export function withTrailer(file: Buffer, fields: object): Buffer {
  const copy = Buffer.from(file);
  const room = copy.subarray(TRAILER_MAGIC_BYTES - TRAILER_BYTES, -VERSION_BYTES);
  const input = new ByteReader(room, { name: 'trailer', offset: 0 });
  const old = decodeMessage<object>('Trailer', input.slice(input.varint()), input.place);
  const message = encodeMessage('Trailer', { ...old, ...fields });
  message.copy(room.fill(0));
  return copy;
}

/** A copy with a few changes in one block or the trailer. Each type of block is hit as often. */
export function mutate(file: Buffer, random: Random, repair: boolean): Buffer {
  const pick = <T>(items: readonly T[]): T => items[random(items.length)]!;
  const blocks = blocksOf(file);
  const magics = [...new Set(blocks.map(({ magic }) => magic))];
  // Data blocks have the most code behind them.
  const magic = random(3) === 0 ? magics[0] : pick([...magics, undefined]);
  const block = pick(blocks.filter((candidate) => candidate.magic === magic));
  const changeFew = (bytes: Buffer) => {
    for (let left = 1 + random(3); left > 0; left--) changeOnce(bytes, random);
  };
  if (block && repair) {
    return withBlock(file, block, (bytes) => {
      const hitsPayload = bytes.length > HEADER_BYTES && random(5) > 0;
      changeFew(hitsPayload ? bytes.subarray(HEADER_BYTES) : bytes.subarray(0, HEADER_BYTES));
    });
  }
  const copy = Buffer.from(file);
  const trailerOffset = blocks.at(-1)!.end;
  if (block) changeFew(copy.subarray(block.offset, block.end));
  else if (random(10) === 0) changeFew(copy.subarray(-VERSION_BYTES));
  else changeFew(copy.subarray(trailerOffset, trailerOffset + TRAILER_FIELD_BYTES));
  if (repair || random(10) > 0) return copy;
  const gap = random(copy.length);
  return Buffer.concat([copy.subarray(0, gap), copy.subarray(gap + 1 + random(copy.length))]);
}

function changeOnce(bytes: Buffer, random: Random): void {
  // Lengths and counts cluster at the start of a structure.
  const at = random(random(3) === 0 ? Math.min(16, bytes.length) : bytes.length);
  const kind = random(5);
  if (kind === 0) bytes[at]! ^= 1 << random(8);
  else if (kind === 1) bytes[at]! += random(2) ? 1 : -1;
  else if (kind === 2) bytes[at] = EDGE_BYTES[random(EDGE_BYTES.length)]!;
  else if (kind === 3 && at + 4 <= bytes.length) {
    bytes.writeInt32BE(EDGE_INTS[random(EDGE_INTS.length)]!, at);
  } else {
    const from = random(bytes.length);
    bytes.copy(bytes, at, from, from + 1 + random(40));
  }
}
