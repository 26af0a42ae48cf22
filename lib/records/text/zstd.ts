// Zstandard as a stream. The library's own loop cannot wait for input, and after an error it
// neither ends nor frees its memory. So this calls the C functions in its WebAssembly module.
import { lazily } from '../../hfile/codecs/codec';
import { damaged, Refusal } from '../binary/damage';

interface Library {
  memory: { buffer: ArrayBuffer };
  malloc(sizeBytes: number): number;
  free(address: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  /** 0 at the end of a frame, and negative for an error. */
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const BUFFER_BYTES = 128 * 1024;
/** A ZSTD_inBuffer or ZSTD_outBuffer is three words: an address, a size and a position. */
const CURSOR_BYTES = 12;
const [WINDOW_TOO_LARGE, OUT_OF_MEMORY] = [-16, -64];

const load = lazily(async () => {
  const { ZSTDDecoder } = await import('zstddec/stream');
  let library: Library | undefined;
  class Exposing extends ZSTDDecoder {
    override _init(loaded: { instance: { exports: unknown } }): void {
      super._init(loaded);
      library = loaded.instance.exports as Library;
    }
  }
  await new Exposing().init();
  return library!;
});

export async function* unpackZstd(stored: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  const zstd = await load();
  const [context, cursors] = [
    zstd.ZSTD_createDCtx(),
    zstd.malloc(2 * (CURSOR_BYTES + BUFFER_BYTES)),
  ];
  const input = cursors + 2 * CURSOR_BYTES;
  const output = input + BUFFER_BYTES;
  // The memory moves whenever it grows.
  const bytesAt = (at: number, length: number): Buffer =>
    Buffer.from(zstd.memory.buffer, at, length);
  const words = (): Uint32Array => new Uint32Array(zstd.memory.buffer, cursors, 6);
  try {
    if (context === 0 || cursors === 0) fail(OUT_OF_MEMORY);
    let status = 0;
    for await (const chunk of stored) {
      // The decoder leaves a frame's last byte untaken until it has given all of its output.
      for (let at = 0; at < chunk.length;) {
        const length = chunk.copy(bytesAt(input, BUFFER_BYTES), 0, at);
        words().set([input, length, 0, output, BUFFER_BYTES, 0]);
        status = zstd.ZSTD_decompressStream(context, cursors + CURSOR_BYTES, cursors);
        if (status < 0) fail(status);
        const [, , taken = 0, , , made = 0] = words();
        at += taken;
        if (made > 0) yield Buffer.from(bytesAt(output, made));
      }
    }
    if (status !== 0) damaged('it ends too early');
  } finally {
    zstd.ZSTD_freeDCtx(context);
    zstd.free(cursors);
  }
}

function fail(status: number): never {
  if (status === OUT_OF_MEMORY) throw new Error('The Zstandard decoder is out of memory');
  if (status !== WINDOW_TOO_LARGE) damaged('a frame does not decompress');
  throw new Refusal(
    'its Zstandard window is larger than 128 MiB',
    'If the file is not damaged, compress it again without --long.',
  );
}
