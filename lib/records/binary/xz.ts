import { XzReadableStream } from 'xz-decompress';
import { damaged } from './damage';

export async function* unpackXz(stored: Buffer): AsyncGenerator<Uint8Array, void> {
  try {
    yield* new XzReadableStream(new Blob([stored]).stream()) as AsyncIterable<Uint8Array>;
  } catch (cause) {
    damaged('a block does not decompress', cause);
  }
}
