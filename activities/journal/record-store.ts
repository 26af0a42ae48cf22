import { randomUUID } from 'node:crypto';
import { BulkLoadError, orElse } from '../../lib/errors';
import type { WritableFileSystem } from '../../lib/fs';
import { FORMAT_VERSION } from './records';

const READABLE_VERSIONS: unknown[] = [1, FORMAT_VERSION];

export function encodeLine(record: object): Buffer {
  return Buffer.from(`${JSON.stringify({ version: FORMAT_VERSION, ...record })}\n`);
}

export function decodeLine<T>(path: string, line: Buffer): T {
  let record: { version?: unknown } | null;
  try {
    record = JSON.parse(line.toString()) as typeof record;
  } catch (cause) {
    throw new BulkLoadError('CorruptJournal', {
      subject: path,
      reason: 'this journal record is not JSON',
      remedy: 'Restore it from a snapshot; the journal must not be edited.',
      cause,
    });
  }
  if (!record || !READABLE_VERSIONS.includes(record.version)) {
    // During a rolling upgrade, a retry can land on a worker that knows the format.
    throw new BulkLoadError(
      Number(record?.version) > FORMAT_VERSION ? 'NewerJournal' : 'CorruptJournal',
      {
        subject: path,
        reason: `this journal record has format ${String(record?.version)}, and this release reads formats up to ${FORMAT_VERSION}`,
        remedy: 'Upgrade every worker to the release that wrote it.',
      },
    );
  }
  delete record.version;
  return record as T;
}

/**
 * Write-once files in one HDFS directory. A record appears whole or not at all, and the first
 * writer wins, because HDFS renames atomically and never onto an existing file.
 */
export class RecordStore {
  constructor(
    private readonly hdfs: WritableFileSystem,
    private readonly dir: string,
    private readonly draftsDir: string,
    private readonly signal: AbortSignal,
  ) {}

  path(name: string): string {
    return `${this.dir}/${name}`;
  }

  async readBytes(name: string): Promise<Buffer | undefined> {
    return this.hdfs.readFile(this.path(name), this.signal).catch(orElse(undefined, 'NotFound'));
  }

  async read<T>(name: string): Promise<T | undefined> {
    const bytes = await this.readBytes(name);
    return bytes && decodeLine<T>(this.path(name), bytes);
  }

  /** For a record that the protocol says exists. */
  async require<T>(name: string): Promise<T> {
    const record = await this.read<T>(name);
    if (record === undefined) throw this.missing(name);
    return record;
  }

  /** Returns the bytes that stand: `bytes` itself if they won, else the winner's. */
  async publishBytes(name: string, bytes: Buffer): Promise<Buffer> {
    const draft = `${this.draftsDir}/${randomUUID()}`;
    await this.hdfs.writeFile(draft, bytes, 0o600, this.signal);
    if (await this.hdfs.publish(draft, this.path(name), this.signal)) return bytes;
    await this.hdfs.remove(draft, this.signal);
    const winner = await this.readBytes(name);
    if (!winner) throw this.missing(name);
    return winner;
  }

  /** Returns the record that stands: `record` itself if it won, else the winner's. */
  async publish<T extends object>(name: string, record: T): Promise<T> {
    const bytes = encodeLine(record);
    const standing = await this.publishBytes(name, bytes);
    return standing === bytes ? record : decodeLine<T>(this.path(name), standing);
  }

  missing(name: string): BulkLoadError {
    return new BulkLoadError('CorruptJournal', {
      subject: this.path(name),
      reason: 'this journal record is missing',
      remedy: 'A work directory must not be moved or deleted while a load is unfinished.',
    });
  }
}
