import { wordsOf } from './words';

/** Loops may read a few bytes past the end, and put a sentinel there. */
const SLACK_BYTES = 8;

/** The unread part of a stream, in one buffer that is used again for every chunk. */
export class Window {
  bytes = Buffer.alloc(SLACK_BYTES);
  words = wordsOf(this.bytes);
  /** The first unread byte. */
  position = 0;
  end = 0;
  /** How many bytes of the stream precede the buffer. */
  dropped = 0;

  /** Moves what is unread, so earlier positions no longer hold. */
  append(chunk: Buffer): void {
    const { bytes, position, end } = this;
    const kept = end - position;
    const needed = kept + chunk.length + SLACK_BYTES;
    if (needed > bytes.length) {
      this.bytes = Buffer.allocUnsafeSlow(needed + Math.max(kept, 1024));
      this.words = wordsOf(this.bytes);
    }
    if (position > 0 || this.bytes !== bytes) bytes.copy(this.bytes, 0, position, end);
    this.end = kept + chunk.copy(this.bytes, kept);
    this.dropped += position;
    this.position = 0;
  }
}
