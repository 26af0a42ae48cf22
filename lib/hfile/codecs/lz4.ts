import { decompressing, lazily, type Codec } from './codec';

const library = lazily(() => import('lz4-napi'));

/** The library puts a size before each block, and accepts an upper bound there. Hadoop has none. */
const SIZE_BYTES = 4;
const MAX_RATIO = 255;

export const lz4: Codec = {
  maxRatio: MAX_RATIO,
  compress: async (raw) => [(await (await library()).compress(raw)).subarray(SIZE_BYTES)],
  async decompress(stored, limitBytes, place) {
    const { uncompress } = await library();
    const size = Buffer.alloc(SIZE_BYTES);
    size.writeUInt32LE(Math.min(limitBytes, stored.length * MAX_RATIO));
    return decompressing(place, () => uncompress(Buffer.concat([size, stored])));
  },
};
