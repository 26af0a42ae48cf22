/** Gives a whole number below its argument. */
export type Random = (below: number) => number;

/** Xorshift, after a few rounds that take neighbouring seeds apart. */
export function randomFrom(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const next: Random = (below) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * below);
  };
  for (let i = 0; i < 4; i++) next(1);
  return next;
}

/** The edges of bytes, of 32-bit lengths and of variable-length integers. */
const EDGES = [
  '00',
  '01',
  '7f',
  '80',
  'ff',
  '00000000',
  'ffffff7f',
  '7fffffff',
  'ffffffff',
  'feff7f',
  'feffff7f',
  'feffffff07',
  'ffffffff0f',
  'feffffffffffffff7f',
].map((hex) => Buffer.from(hex, 'hex'));
/** Headers and footers have most of the structure, so they get half of the changes. */
const END_BYTES = [16, 300, 3000];

/** A copy with a few changes. Most keep the length, since a change of that is soon noticed. */
export function mutate(original: Buffer, random: Random): Buffer {
  let bytes = Buffer.from(original);
  for (let left = 1 + random(2) * random(4); left > 0; left--) {
    const nearEnd = random(Math.min(bytes.length, END_BYTES[random(END_BYTES.length)]));
    const anywhere = random(bytes.length);
    const at = [nearEnd, bytes.length - 1 - nearEnd, anywhere, anywhere][random(4)];
    const edge = EDGES[random(EDGES.length)];
    const from = random(bytes.length);
    switch (random(8)) {
      case 0:
        bytes = Buffer.concat([bytes.subarray(0, at), edge, bytes.subarray(at + random(12))]);
        break;
      case 1:
        bytes.copy(bytes, at, from, from + 1 + random(16));
        break;
      case 2:
      case 3:
        edge.copy(bytes, at);
        break;
      case 4:
        bytes[at] = random(256);
        break;
      case 5:
        bytes[at] += random(9) - 4;
        break;
      default:
        bytes[at] ^= 1 << random(8);
    }
  }
  return bytes;
}
