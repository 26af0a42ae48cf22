import { ByteWriter } from '../../bytes/byte-writer';
import { wordsOf } from '../../bytes/words';
import { invalidInput } from '../../errors';
import { sum } from '../../lists';
import {
  LATEST_TIMESTAMP,
  MAX_FAMILY_BYTES,
  MAX_ROW_BYTES,
  printableKey,
  TYPE_CODES,
  writeKey,
} from '../format/keys';
import { RawCell } from '../format/raw-cell';
import type { ByteSink, NewCell, WrittenFile } from '../types';
import { CellWriter, type CellWriterOptions } from './cell-writer';
import { resolveOptions, type HFileWriterOptions } from './writer-options';

/** HFileReaderImpl reads the length of a cell's tags as a signed short. */
const MAX_TAGS_BYTES = 0x7fff;

/**
 * Writes one HFile from sorted cells of one family.
 *
 *     for (const cell of cells) {
 *       writer.append(cell);
 *       if (writer.needsDrain) await writer.drain();
 *     }
 *     await writer.close();
 */
export class HFileWriter {
  private readonly options: CellWriterOptions;
  private readonly cells: CellWriter;
  private readonly key = new ByteWriter();
  private readonly tags = new ByteWriter();
  private readonly raw = new RawCell();
  private state: 'open' | 'closing' | 'closed' | 'aborted' = 'open';

  constructor(
    private readonly sink: ByteSink,
    options: HFileWriterOptions = {},
  ) {
    this.options = resolveOptions(options);
    this.cells = new CellWriter(sink, this.options);
  }

  /** Whether to await `drain` before appending more. Ignoring it lets memory grow. */
  get needsDrain(): boolean {
    return this.cells.needsDrain;
  }

  /** Copies the cell, whose buffers may then be reused. Refusing a cell leaves the writer usable. */
  append(cell: NewCell): void {
    this.checkOpen();
    const { row, family, qualifier, timestamp, type = 'Put', value } = cell;
    const problem = findProblem(cell, this.options.layout.hasTags);
    if (problem) {
      throw invalidInput(
        this.options.name,
        `the cell in row "${printableKey(row.subarray(0, 100))}" ${problem}`,
      );
    }
    const { key, tags, raw } = this;
    writeKey(key.clear(), { row, family, qualifier, timestamp, type });
    tags.clear();
    for (const tag of cell.tags ?? [])
      tags
        .uint16(1 + tag.value.length)
        .uint8(tag.type)
        .raw(tag.value);
    raw.setKey(key);
    raw.setValueIn({ bytes: value, words: wordsOf(value) });
    raw.valueLength = value.length;
    raw.tags = tags.bytes;
    raw.tagsLength = tags.length;
    this.cells.append(raw);
  }

  /** Waits for compression and the sink to catch up. An error aborts the sink. */
  drain(): Promise<void> {
    return this.abortOnError(() => this.cells.drain());
  }

  /** Completes the file and closes the sink. An error aborts the sink. */
  async close(): Promise<WrittenFile> {
    this.checkOpen();
    this.state = 'closing';
    return this.abortOnError(async () => {
      const written = await this.cells.finish();
      if (this.state === 'aborted') this.checkOpen();
      await this.sink.close();
      this.state = 'closed';
      return written;
    });
  }

  /** Gives up on the file. Does nothing once it is closed, so it suits a `finally` block. */
  abort(): void {
    if (this.state === 'closed' || this.state === 'aborted') return;
    this.state = 'aborted';
    this.sink.abort();
  }

  private checkOpen(): void {
    if (this.state !== 'open') throw invalidInput(this.options.name, `the writer is ${this.state}`);
  }

  private async abortOnError<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.abort();
      throw error;
    }
  }
}

function findProblem(cell: NewCell, tagsAllowed: boolean): string | undefined {
  const { row, family, qualifier, timestamp, type = 'Put', tags } = cell;
  if (row.length < 1 || row.length > MAX_ROW_BYTES)
    return `needs a row of 1 to ${MAX_ROW_BYTES} bytes`;
  if (family.length > MAX_FAMILY_BYTES) return `has a family of over ${MAX_FAMILY_BYTES} bytes`;
  if (!(timestamp >= 0n && timestamp <= LATEST_TIMESTAMP))
    return `has the impossible timestamp ${timestamp}`;
  const code = TYPE_CODES[type];
  if (!(code > TYPE_CODES.Minimum && code < TYPE_CODES.Maximum))
    return `cannot have the type ${type}`;
  // HBase looks for these markers under the empty qualifier only.
  const deletesFamily = type === 'DeleteFamily' || type === 'DeleteFamilyVersion';
  if (deletesFamily && qualifier.length > 0) return `is a ${type} and must have no qualifier`;
  if (!tags?.length) return undefined;
  if (!tagsAllowed) return 'has tags, but the file is written without';
  if (tags.some((tag) => tag.type !== (tag.type & 0xff))) return 'has a tag type outside 0 to 255';
  const tagsBytes = sum(tags, (tag) => 3 + tag.value.length);
  return tagsBytes > MAX_TAGS_BYTES ? `has tags of over ${MAX_TAGS_BYTES} bytes` : undefined;
}
