// The library reads a whole stream without waiting. This takes it through one block at a time, by
// the steps of its own `decode`, which is why its version is pinned.
import { ByteWriter } from '../../bytes/byte-writer';
import { shareEventLoop } from '../../pacing';
import { damaged, parsing } from './damage';
import type { Input } from './input';

interface Decoder {
  reader: { read(bits: number): number };
  streamCRC: number;
  _init_block(): boolean;
  _read_bunzip(): void;
}

// eslint-disable-next-line @typescript-eslint/no-require-imports
const Bunzip = require('seek-bzip') as new (from: object, to: object) => Decoder;

/** 900,000 symbols of at most 20 bits, and their tables. */
const MAX_STORED_BLOCK_BYTES = 2_400_000;

export async function* unpackBzip2(input: Input): AsyncGenerator<Buffer, void> {
  const output = new ByteWriter();
  const to = { writeByte: (byte: number) => output.uint8(byte) };
  const from = {
    readByte: () => input.byte(),
    read(target: Buffer, at: number, length: number) {
      for (let i = 0; i < length; i++) target[at + i] = input.byte();
      return length;
    },
  };
  // A file may hold several streams, as those of pbzip2 do.
  while (await input.fill(4)) {
    const decoder = parsing('its header', () => new Bunzip(from, to));
    for (;;) {
      await input.fill(MAX_STORED_BLOCK_BYTES);
      if (!parsing('a block', () => decoder._init_block())) break;
      parsing('a block', () => decoder._read_bunzip());
      yield output.copy();
      output.clear();
      await shareEventLoop();
    }
    if (decoder.reader.read(32) >>> 0 !== decoder.streamCRC) damaged('its checksum is wrong');
  }
  if (input.available > 0) damaged('it ends too early');
}
