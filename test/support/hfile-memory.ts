import {
  type ByteSink,
  type ByteSource,
  type Cell,
  HFileReader,
  HFileWriter,
  type HFileWriterOptions,
  type NewCell,
} from '../../lib/hfile';
import { mergeHFiles } from '../../lib/hfile/rewrite/merge';
import { type Piece, type RowRange, splitHFile } from '../../lib/hfile/rewrite/split';

/** A file in memory that records what is asked of it. */
export class MemorySource implements ByteSource {
  readonly sizeBytes: number;
  readonly requests: { kind: 'read' | 'stream'; offset: number; length: number }[] = [];
  openStreams = 0;

  constructor(
    readonly bytes: Buffer,
    readonly name = 'memory.hfile',
    private readonly chunkBytes = 7001,
  ) {
    this.sizeBytes = bytes.length;
  }

  async read(offset: number, length: number): Promise<Buffer> {
    this.requests.push({ kind: 'read', offset, length });
    return this.bytes.subarray(offset, offset + length);
  }

  async *stream(offset: number, length: number): AsyncIterable<Buffer> {
    this.requests.push({ kind: 'stream', offset, length });
    this.openStreams++;
    try {
      const end = Math.min(offset + length, this.bytes.length);
      for (let at = offset; at < end; at += this.chunkBytes) {
        yield this.bytes.subarray(at, Math.min(at + this.chunkBytes, end));
      }
    } finally {
      this.openStreams--;
    }
  }
}

/** Keeps the chunks themselves, so that changing one after `write` shows in the file. */
export class MemorySink implements ByteSink {
  state: 'open' | 'closed' | 'aborted' = 'open';
  private readonly chunks: Buffer[] = [];

  get bytes(): Buffer {
    return Buffer.concat(this.chunks);
  }

  async write(chunks: Buffer[]): Promise<void> {
    if (this.state !== 'open') throw new Error(`write to a sink that is ${this.state}`);
    for (const chunk of chunks) this.chunks.push(chunk);
  }

  async close(): Promise<void> {
    if (this.state !== 'open') throw new Error(`close of a sink that is ${this.state}`);
    this.state = 'closed';
  }

  abort(): void {
    this.state = 'aborted';
  }
}

export function openHFile(bytes: Buffer, name?: string): Promise<HFileReader> {
  return HFileReader.open(new MemorySource(bytes, name));
}

export async function writeHFile(
  cells: Iterable<NewCell>,
  options?: HFileWriterOptions,
): Promise<Buffer> {
  const sink = new MemorySink();
  const writer = new HFileWriter(sink, options);
  for (const cell of cells) {
    writer.append(cell);
    if (writer.needsDrain) await writer.drain();
  }
  await writer.close();
  return sink.bytes;
}

export async function readCells(bytes: Buffer, range?: Partial<RowRange>): Promise<Cell[]> {
  const cells: Cell[] = [];
  for await (const cell of (await openHFile(bytes)).cells(range)) cells.push(cell);
  return cells;
}

/** The ranges of a table with these split points. */
export function rangesAt(splitRows: readonly (Buffer | string)[]): RowRange[] {
  const rows = ['', ...splitRows, ''].map((row) => Buffer.from(row));
  return rows.slice(1).map((endRow, i) => ({ startRow: rows[i]!, endRow }));
}

export async function cutHFile(
  file: Buffer | HFileReader,
  ranges: readonly RowRange[],
): Promise<((Piece & { bytes: Buffer }) | undefined)[]> {
  const reader = Buffer.isBuffer(file) ? await openHFile(file) : file;
  const sinks = new Map<number, MemorySink>();
  const pieces = await splitHFile(reader, ranges, async (i) =>
    sinks.set(i, new MemorySink()).get(i)!,
  );
  return pieces.map((piece, i) => {
    const state = sinks.get(i)?.state;
    if (state !== (piece && 'closed')) throw new Error(`the sink of range ${i} is ${state}`);
    return piece && { ...piece, bytes: sinks.get(i)!.bytes };
  });
}

export async function mergeInMemory(
  files: readonly Buffer[],
  range: RowRange = rangesAt([])[0]!,
): Promise<Buffer | undefined> {
  const sink = new MemorySink();
  const readers = await Promise.all(files.map((file, i) => openHFile(file, `input-${i}`)));
  const piece = await mergeHFiles(readers, range, async () => sink);
  if (piece && sink.state !== 'closed') throw new Error(`the sink is ${sink.state}`);
  return piece && sink.bytes;
}
