import { ByteReader } from '../format/byte-reader';
import { checkExpansion, decompressing, lazily, type Codec } from './codec';

const library = lazily(() => import('snappy'));

export const snappy: Codec = {
  // Three bytes can repeat 64.
  maxRatio: 22,
  compress: async (raw) => [await (await library()).compress(raw)],
  async decompress(stored, limitBytes, place) {
    // The library allocates whatever the leading length asks for.
    checkExpansion(new ByteReader(stored, place).varint(), limitBytes, place);
    const { uncompress } = await library();
    return (await decompressing(place, () => uncompress(stored, { asBuffer: true }))) as Buffer;
  },
};
