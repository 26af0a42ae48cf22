import { posix } from 'node:path';
import { BulkLoadError } from '../../lib/errors';
import type { FileStatus } from '../../lib/fs';

export interface Inode {
  fileId: string;
  mode: number;
  modifiedMs: number;
  children?: Map<string, Inode>;
  bytes?: Buffer;
}

/** HDFS in memory, with one user. `contract.ts` holds it to what the real one does. */
export class ModelHdfs {
  private clock = 0;
  private readonly root = this.inode(0o755, { children: new Map() });

  find(path: string): Inode | undefined {
    let node: Inode | undefined = this.root;
    for (const name of path.split('/')) if (name) node = node?.children?.get(name);
    return node;
  }

  stat(path: string): FileStatus | undefined {
    const node = this.find(path);
    return node && statusOf(posix.basename(path), node);
  }

  list(path: string): FileStatus[] {
    return [...this.require(path).children!]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, node]) => statusOf(name, node));
  }

  readFile(path: string): Buffer {
    return this.require(path).bytes!;
  }

  read(path: string, offset: number, length: number): Buffer {
    return this.readFile(path).subarray(offset, offset + length);
  }

  isBeingWritten(path: string): boolean {
    this.require(path);
    return false;
  }

  home(): string {
    return '/user/loader';
  }

  mkdirs(path: string, mode: number): void {
    if (this.find(path)) return;
    this.mkdirs(posix.dirname(path), mode);
    this.attach(path, this.inode(mode, { children: new Map() }));
  }

  rename(from: string, to: string): boolean {
    const node = this.find(from);
    const target = this.find(to)?.children ? `${to}/${posix.basename(from)}` : to;
    if (!node || this.find(target) || !this.find(posix.dirname(target))?.children) return false;
    this.remove(from);
    this.attach(target, node);
    return true;
  }

  publish(draft: string, to: string): boolean {
    return this.rename(draft, to);
  }

  remove(path: string): boolean {
    const parent = this.find(posix.dirname(path));
    if (!parent?.children?.delete(posix.basename(path))) return false;
    parent.modifiedMs = ++this.clock;
    return true;
  }

  chmod(path: string, mode: number): void {
    this.require(path).mode = mode;
  }

  canAccess(path: string): boolean {
    return Boolean(this.require(path));
  }

  quotaRoom() {
    return { names: Infinity, sizeBytes: Infinity };
  }

  writeFile(path: string, bytes: Buffer, mode: number): void {
    if (this.find(path))
      throw new BulkLoadError('AlreadyExists', { subject: path, reason: 'it exists' });
    this.mkdirs(posix.dirname(path), 0o755);
    this.attach(path, this.inode(mode, { bytes }));
  }

  /** Gives a file that was created empty its contents. */
  complete(path: string, bytes: Buffer): void {
    this.require(path).bytes = bytes;
  }

  private require(path: string): Inode {
    const node = this.find(path);
    if (node) return node;
    throw new BulkLoadError('NotFound', { subject: path, reason: 'it does not exist' });
  }

  private attach(path: string, node: Inode): void {
    const parent = this.find(posix.dirname(path))!;
    parent.children!.set(posix.basename(path), node);
    parent.modifiedMs = ++this.clock;
  }

  private inode(mode: number, contents: Partial<Inode>): Inode {
    return { fileId: String(++this.clock), mode, modifiedMs: this.clock, ...contents };
  }
}

function statusOf(name: string, { fileId, mode, modifiedMs, bytes, children }: Inode): FileStatus {
  const type = bytes ? 'file' : 'directory';
  return {
    name,
    type,
    sizeBytes: bytes?.length ?? 0,
    modifiedMs,
    fileId,
    owner: 'loader',
    mode,
    ...(children?.size === 0 && { isEmpty: true }),
  };
}
