import { formatBytes } from '../../text';
import {
  MAX_RECORD_BYTES,
  type Batch,
  type InputFile,
  type SliceRange,
  type SliceReader,
} from '../types';
import { guessRecordStart } from './record-start';
import type { Dialect, RecordScanner } from './scanner';
import { MARGIN_BYTES, type TextSource } from './text-source';

/** The records that start after `from` and not after `to`, without the blank ones. */
export class TextSlice implements SliceReader, Batch {
  /** As the scanner counts, from `start`. */
  private readonly lastOffset: number;

  private constructor(
    private readonly source: TextSource,
    private readonly dialect: Dialect,
    readonly record: RecordScanner,
    readonly start: number,
    private readonly to: number,
  ) {
    this.lastOffset = to - start;
  }

  static async open(
    source: TextSource,
    { fieldCount, sizeBytes }: InputFile,
    dialect: Dialect,
    scanner: RecordScanner,
    { from, to = Infinity, start }: SliceRange,
  ): Promise<TextSlice> {
    for (let length = MARGIN_BYTES; start === undefined; length *= 8) {
      const bytes = await source.read(from, length);
      const guess = guessRecordStart(dialect, fieldCount, bytes, from + bytes.length === sizeBytes);
      if (guess !== undefined || length >= MAX_RECORD_BYTES) start = from + (guess ?? bytes.length);
    }
    return new TextSlice(source, dialect, scanner, start, to);
  }

  get end(): number {
    return this.start + this.record.offset;
  }

  get lines(): number {
    return this.record.nextLine;
  }

  async *batches(leastBytes: number): AsyncGenerator<Batch> {
    const { record, lastOffset } = this;
    for await (const chunk of this.source.from(this.start, this.to)) {
      record.append(chunk);
      const isShort = record.end - record.position < leastBytes;
      if (isShort && record.dropped + record.end < lastOffset) continue;
      yield this;
      if (record.offset > lastOffset) return;
    }
    record.ended = true;
    yield this;
  }

  next(): boolean {
    const { record, lastOffset } = this;
    while (record.offset <= lastOffset) {
      if (!record.next()) return record.isOverlong && this.giveOverlong();
      if (!record.isBlank) return true;
    }
    return false;
  }

  describeRecord(): string {
    return `the row at byte ${this.start + this.record.dropped + this.record.recordStart}`;
  }

  private giveOverlong(): true {
    const { record } = this;
    const hint = this.dialect.format === 'csv' ? ', or has a quote that is never closed' : '';
    record.problem = `it is longer than ${formatBytes(MAX_RECORD_BYTES)}${hint}`;
    record.line = record.nextLine;
    return (record.isFatal = true);
  }
}
