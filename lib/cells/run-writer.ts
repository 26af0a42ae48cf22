import { ByteWriter } from '../bytes/byte-writer';
import { commonPrefix, EMPTY } from '../bytes/bytes';
import type { Memory } from '../bytes/words';
import type { ByteSink } from '../hfile';
import { shareEventLoop } from '../pacing';
import { compareToRow, rowAt, type RowSink } from './fragment';

const WRITE_BYTES = 512 * 1024;
/** Keeps the index small however long its keys are. */
const MIN_BYTES_PER_KEY_BYTE = 16;

/** A file of fragments in order, with no key twice. Keys are hex. */
export interface RunIndex {
  sizeBytes: number;
  /** Each sorts after every row before its offset, and not after any other. The first is at 0. */
  keys: string[];
  offsets: number[];
  lastRow: string;
}

/** Writes a run, noting a key every so many bytes. Those keys are also the import's sample. */
export class RunWriter implements RowSink {
  maxFragmentBytes = 0;
  private out = new ByteWriter();
  private readonly keys: string[] = [];
  private readonly offsets: number[] = [];
  private sentBytes = 0;
  private lastAt = 0;
  private lastRow = EMPTY;
  private nextKeyOffset = 0;

  constructor(
    private readonly sink: ByteSink,
    private readonly indexBytes: number,
  ) {}

  get needsDrain(): boolean {
    return this.out.length >= WRITE_BYTES;
  }

  add({ bytes, words }: Memory, at: number): void {
    const { out } = this;
    if (this.sentBytes + out.length >= this.nextKeyOffset) this.noteKey(bytes, at);
    this.lastAt = out.length;
    out.rawWords(words, at, words.getInt32(at));
    this.maxFragmentBytes = Math.max(this.maxFragmentBytes, out.length - this.lastAt);
  }

  async drain(): Promise<void> {
    const { out } = this;
    this.lastRow = this.previousRow();
    this.sentBytes += out.length;
    this.out = new ByteWriter(Math.min(out.bytes.length, WRITE_BYTES + WRITE_BYTES / 8));
    await this.sink.write([out.view()]);
    await shareEventLoop();
  }

  /** Leaves closing the sink to the caller. */
  async finish(): Promise<RunIndex> {
    await this.drain();
    const { sentBytes: sizeBytes, keys, offsets } = this;
    return { sizeBytes, keys, offsets, lastRow: this.lastRow.toString('hex') };
  }

  private previousRow(): Buffer {
    return this.out.length > 0 ? rowAt(this.out.bytes, this.lastAt) : this.lastRow;
  }

  private noteKey(bytes: Buffer, at: number): void {
    const previous = this.previousRow();
    if (compareToRow(bytes, at, previous) === 0) return;
    const row = rowAt(bytes, at);
    const length =
      previous.length > 0 ? 1 + commonPrefix(previous, 0, row, 0, previous.length) : row.length;
    const offset = this.sentBytes + this.out.length;
    this.keys.push(row.toString('hex', 0, length));
    this.offsets.push(offset);
    this.nextKeyOffset = offset + Math.max(this.indexBytes, MIN_BYTES_PER_KEY_BYTE * length);
  }
}
