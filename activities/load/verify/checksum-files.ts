// A file of checksums has thirteen bytes for each cell of some inputs, in the cells' order: the
// CRC32 and the CRC32C of its key, the CRC32C of its value, and 1 if a healthy table may drop or
// hide the cell, else 0. Format version 1 lacks that last byte. A sum over all cells would not do,
// because the table may hold other cells among these.
import { randomUUID } from 'node:crypto';
import { crc32, crc32c } from '@node-rs/crc32';
import { ByteWriter } from '../../../lib/bytes/byte-writer';
import type { ByteSink } from '../../../lib/hfile';
import type { CellCursor } from '../../../lib/hfile/encodings';
import { compareTimestamps, KEY_END_BYTES } from '../../../lib/hfile/format/keys';
import { mergeCells, type CellSink } from '../../../lib/hfile/rewrite/merge';
import { sortedBy } from '../../../lib/lists';
import { count } from '../../../lib/text';
import { mapCalls, type TaskContext } from '../../common/context';
import { openQueued } from '../../common/hfile-io';
import type { Checksums, ChecksumTask, OutcomeRecord } from '../../journal';
import { nameInput } from '../corrupt-input';
import { winnersFirst } from '../precedence';
import { HiddenCells } from './hidden-cells';

export const CHECKSUM_BYTES = 12;
const ENTRY_BYTES = CHECKSUM_BYTES + 1;
/** The comparison holds one chunk in memory. */
const CHUNK_CELLS = 65_536;

export function writeChecksum(out: ByteWriter, key: Buffer, value: Buffer): ByteWriter {
  return out
    .int32(crc32(key) | 0)
    .int32(crc32c(key) | 0)
    .int32(crc32c(value) | 0);
}

/** hbase.checksumFiles: writes the checksums of some files' cells, before any is loaded. */
export async function checksumFiles(
  context: TaskContext,
  { files }: ChecksumTask,
): Promise<OutcomeRecord> {
  const { cluster, signal, journal, ref } = context;
  context.report(`Reading every cell of ${count(files.length, 'file')}`);
  const path = `${journal.taskFolder(ref)}/${randomUUID()}`;
  const sink = await cluster.fs.create(journal.locate(path), 0o600, signal);
  try {
    const writer = new ChecksumWriter(sink, files[0]!.precedence !== undefined);
    const readers = await mapCalls(winnersFirst(files), (file) => openQueued(context, file));
    await mergeCells(readers, writer);
    const { family, firstRow } = sortedBy(files, (file) => file.firstRow)[0]!;
    const checksums = { path, family, firstRow, hasFlags: true, ...(await writer.close()) };
    return { committed: [], queued: [], advanced: true, refusals: [], checksums };
  } catch (error) {
    sink.abort();
    throw await nameInput(journal, error);
  }
}

class ChecksumWriter implements CellSink {
  private readonly chunks: Checksums['chunks'] = [];
  private readonly chunk = new ByteWriter();
  private readonly lastKey = new ByteWriter();
  private readonly unsent: Buffer[] = [];
  private oldest: Buffer | undefined;
  private newest: Buffer | undefined;

  private readonly hidden = new HiddenCells();

  /** @param isRanked of identical keys only the first counts, instead of any one */
  constructor(
    private readonly sink: ByteSink,
    private readonly isRanked: boolean,
  ) {}

  get needsDrain(): boolean {
    return this.unsent.length > 0;
  }

  appendStored({ cell, place }: CellCursor): void {
    const key = cell.key.subarray(cell.keyStart, cell.keyStart + cell.keyLength);
    if (this.isRanked && key.equals(this.lastKey.view())) return;
    // Cells with one key stay together, since HBase serves only one of them.
    if (this.chunk.length >= CHUNK_CELLS * ENTRY_BYTES && !key.equals(this.lastKey.view())) {
      this.endChunk();
    }
    const value = cell.value.subarray(cell.valueStart, cell.valueStart + cell.valueLength);
    writeChecksum(this.chunk, key, value).uint8(+this.hidden.includes(key, cell, place));
    this.lastKey.clear().raw(key);
    const at = key.length - KEY_END_BYTES;
    if (!this.oldest || compareTimestamps(key, at, this.oldest, 0) < 0) {
      this.oldest = Buffer.from(key.subarray(at));
    }
    if (!this.newest || compareTimestamps(key, at, this.newest, 0) > 0) {
      this.newest = Buffer.from(key.subarray(at));
    }
  }

  drain(): Promise<void> {
    return this.sink.write(this.unsent.splice(0));
  }

  async close(): Promise<Pick<Checksums, 'chunks' | 'oldest' | 'newest'>> {
    this.endChunk();
    await this.drain();
    await this.sink.close();
    const decimal = (timestamp: Buffer): string => String(timestamp.readBigInt64BE());
    return { chunks: this.chunks, oldest: decimal(this.oldest!), newest: decimal(this.newest!) };
  }

  private endChunk(): void {
    const cells = this.chunk.length / ENTRY_BYTES;
    this.chunks.push({ cells, lastKey: this.lastKey.view().toString('hex') });
    this.unsent.push(this.chunk.copy());
    this.chunk.clear();
  }
}
