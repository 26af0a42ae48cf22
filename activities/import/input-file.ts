import { isPacked, unpack, type Packing } from '../../lib/records/text/unpack';
import { BulkLoadError } from '../../lib/errors';
import type { FileStatus, Location } from '../../lib/fs';
import type { Journal, TextFile } from '../journal';
import type { StepContext } from '../common/cluster';
import { identityAt } from '../common/source-files';

/** How far past its expected end a read goes at first. Most records are far shorter. */
export const MARGIN_BYTES = 64 * 1024;

/** An input's bytes. */
export class TextSource {
  constructor(
    private readonly location: Pick<Location, 'fs' | 'path'>,
    readonly file: Pick<TextFile, 'name' | 'sizeBytes'> & Packing,
    private readonly signal: AbortSignal,
  ) {}

  /** Where a worker finds a file of the plan. */
  static async open(
    { cluster, signal }: StepContext,
    journal: Journal,
    file: TextFile,
  ): Promise<TextSource> {
    const location = file.upload
      ? { fs: cluster.hdfs, path: journal.locate(file.upload) }
      : await cluster.fileSystems.resolve(file.name, signal);
    return new TextSource(location, file, signal);
  }

  /**
   * The unpacked bytes from `start` on, for as long as the caller takes them.
   * @param likelyEnd how far the caller will probably read, so that little more is asked for
   */
  async *from(start: number, likelyEnd: number): AsyncGenerator<Buffer, void> {
    const { file } = this;
    if (!isPacked(file)) return yield* this.stored(start, likelyEnd);
    let toSkip = start;
    for await (const chunk of unpack(file.name, file, this.stored(0, likelyEnd))) {
      if (chunk.length > toSkip) yield chunk.subarray(toSkip);
      toSkip = Math.max(0, toSkip - chunk.length);
    }
  }

  /** Fewer bytes only at the end of the file. */
  async read(start: number, length: number): Promise<Buffer> {
    const chunks: Buffer[] = [];
    let sizeBytes = 0;
    for await (const chunk of this.from(start, start + length - MARGIN_BYTES)) {
      chunks.push(chunk);
      if ((sizeBytes += chunk.length) >= length) break;
    }
    return Buffer.concat(chunks, Math.min(length, sizeBytes));
  }

  /** The last bytes. Those of a packed file cost a reading of all of it. */
  async tail(length: number): Promise<Buffer> {
    const { file } = this;
    const start = isPacked(file) ? 0 : Math.max(0, file.sizeBytes - length);
    let last = Buffer.alloc(0);
    for await (const chunk of this.from(start, Infinity)) {
      last = Buffer.concat([last, chunk.subarray(-length)]).subarray(-length);
    }
    return last;
  }

  private async *stored(start: number, likelyEnd: number): AsyncGenerator<Buffer, void> {
    const { location, file, signal } = this;
    for (let at = start, margin = MARGIN_BYTES; at < file.sizeBytes; margin *= 4) {
      const end = Math.min(file.sizeBytes, Math.max(at, likelyEnd) + margin);
      yield* location.fs.stream(location.path, at, end - at, signal);
      at = end;
    }
  }
}

/** Throws `SourceChanged` unless the file is as the plan found it. An upload cannot change. */
export async function assertUnchanged(
  { cluster, signal }: StepContext,
  file: TextFile,
): Promise<void> {
  if (file.upload) return;
  await assertSame(await cluster.fileSystems.resolve(file.name, signal), file, signal);
}

export async function assertSame(
  location: Location,
  file: Pick<TextFile, 'name' | 'identity' | 'sizeBytes' | 'modifiedMs'>,
  signal: AbortSignal,
): Promise<void> {
  const status = await location.fs.stat(location.path, signal);
  if (!status) throw sourceChanged(file.name, 'removed');
  // A local file has no identity but its name, size and time.
  const isReplaced = status.fileId && identityAt(location, status) !== file.identity;
  if (isReplaced || !hasSameContents(file, status)) throw sourceChanged(file.name, 'changed');
}

export function sourceChanged(name: string, how: string): BulkLoadError {
  return new BulkLoadError('SourceChanged', {
    subject: name,
    reason: `it was ${how} during the import, so nothing was loaded`,
    remedy: 'Import again when its producer has finished.',
  });
}

/** As far as a file system can tell. */
export function hasSameContents(
  file: Pick<TextFile, 'sizeBytes' | 'modifiedMs'>,
  { sizeBytes, modifiedMs }: FileStatus,
): boolean {
  return sizeBytes === file.sizeBytes && modifiedMs === file.modifiedMs;
}
