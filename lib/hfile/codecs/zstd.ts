import { EMPTY } from '../../bytes/bytes';
import { shareEventLoop } from '../../pacing';
import { unsupported } from '../file-errors';
import { ByteReader } from '../format/byte-reader';
import { checkExpansion, decompressing, lazily, type Codec } from './codec';

const FRAME_MAGIC = Buffer.of(0x28, 0xb5, 0x2f, 0xfd);
const LEVEL = 3;

const library = lazily(async () => {
  const zstd = await import('@bokuweb/zstd-wasm');
  await zstd.init();
  return zstd;
});

export function isZstdFrame(bytes: Buffer): boolean {
  return FRAME_MAGIC.equals(bytes.subarray(0, FRAME_MAGIC.length));
}

/** The library is synchronous, so each call first gives the event loop its turn. */
export const zstd: Codec = {
  // Four bytes can hold a run of 128 KiB.
  maxRatio: 32_768,
  async compress(raw) {
    const { compress } = await library();
    await shareEventLoop();
    return [asBuffer(compress(raw, LEVEL))];
  },
  async decompress(stored, limitBytes, place) {
    if (limitBytes === 0) return EMPTY;
    // The library allocates whatever the frame's header asks for.
    checkExpansion(declaredSize(new ByteReader(stored, place)), limitBytes, place);
    const { decompress } = await library();
    await shareEventLoop();
    const options = { defaultHeapSize: limitBytes };
    return asBuffer(await decompressing(place, () => decompress(stored, options)));
  },
};

/** The content size in a frame header (RFC 8878), or 0 if it gives none. */
function declaredSize(input: ByteReader): number {
  if (!isZstdFrame(input.slice(4))) throw input.corrupt('no Zstandard frame starts here');
  const descriptor = input.uint8();
  if (descriptor & 0x08) throw input.corrupt('a Zstandard frame sets a reserved bit');
  const singleSegment = (descriptor & 0x20) !== 0;
  if (!singleSegment && input.uint8() >> 3 > 20) {
    throw input.corrupt('a Zstandard frame asks for a window above 1 GiB');
  }
  if (input.slice([0, 1, 2, 4][descriptor & 3]!).some((byte) => byte !== 0)) {
    throw unsupported(input.place.name, 'it is compressed with a ZSTD dictionary', 'without one');
  }
  const field = input.slice([singleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6]!);
  return field.reduceRight((size, byte) => size * 256 + byte, 0) + (field.length === 2 ? 256 : 0);
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
