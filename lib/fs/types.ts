export interface FileStatus {
  /** The last part of the path. */
  name: string;
  type: 'file' | 'directory' | 'other';
  sizeBytes: number;
  modifiedMs: number;
  /** Only on HDFS, where it survives renames. A string, because it has 64 bits. */
  fileId?: string;
  owner: string;
  mode: number;
  /** Present if ACL entries may give a user other rights than the mode says. */
  hasAcl?: true;
  /** Present in an encryption zone. */
  encrypted?: true;
}

/** Paths are absolute and plain: nothing in them is escaped. */
export interface ReadableFileSystem {
  /** `undefined` means that the path certainly does not exist. Any doubt is an error. */
  stat(path: string, signal?: AbortSignal): Promise<FileStatus | undefined>;
  list(path: string, signal?: AbortSignal): Promise<FileStatus[]>;
  /** Exactly `length` bytes, or an error. */
  read(path: string, offset: number, length: number, signal?: AbortSignal): Promise<Buffer>;
  /** Exactly `length` bytes, or an error. Leaving the loop releases the file or socket. */
  stream(path: string, offset: number, length: number, signal?: AbortSignal): AsyncIterable<Buffer>;
  /**
   * Whether a writer holds the file open, so that its size is not final. `false` where that cannot
   * be told: on a local disk, and through an old HttpFS. On HDFS a missing file is `NotFound`.
   */
  isBeingWritten(path: string, signal?: AbortSignal): Promise<boolean>;
}

/** The file system that holds HBase's root directory. A change that fails may still have been made. */
export interface WritableFileSystem extends ReadableFileSystem {
  readFile(path: string, signal?: AbortSignal): Promise<Buffer>;
  home(signal?: AbortSignal): Promise<string>;
  /** The owner of the files that we create. */
  owner(signal?: AbortSignal): Promise<string>;
  /** Creates missing parents too. No umask applies, and an existing directory keeps its mode. */
  mkdirs(path: string, mode: number, signal?: AbortSignal): Promise<void>;
  /**
   * `false` has several causes: no source, an existing destination, or a destination without a
   * parent. A destination that is a directory receives the source.
   */
  rename(from: string, to: string, signal?: AbortSignal): Promise<boolean>;
  /** Renames a file of our own to a name that others race for. */
  publish(draft: string, to: string, signal?: AbortSignal): Promise<boolean>;
  /** Recursive. `false` means that nothing was there. */
  remove(path: string, signal?: AbortSignal): Promise<boolean>;
  chmod(path: string, mode: number, signal?: AbortSignal): Promise<void>;
  removeAcl(path: string, signal?: AbortSignal): Promise<void>;
  /** A missing path is `NotFound`. */
  canAccess(path: string, action: Access, signal?: AbortSignal): Promise<boolean>;
  quotaRoom(path: string, signal?: AbortSignal): Promise<QuotaRoom>;
  /** Names the part of the file system that a directory is in. No rename leads out of it. */
  zoneOf(dir: string, signal?: AbortSignal): Promise<string>;
  /** Creates missing parents, and never overwrites. The signal covers the sink's whole life. */
  create(path: string, mode: number, signal?: AbortSignal): Promise<FileSink>;
  /** Creates missing parents, and never overwrites. Nobody else may be creating the same path. */
  writeFile(path: string, data: Buffer, mode: number, signal?: AbortSignal): Promise<void>;
}

/** A file being written. Await each call before making the next. */
export interface FileSink {
  /** Resolves once the system has taken the bytes, so the buffers may then be reused. */
  write(chunks: Buffer[]): Promise<void>;
  /** Resolves only when the whole file is stored. */
  close(): Promise<void>;
  /** Drops the connection. What was sent may remain as a shorter file. */
  abort(): void;
}

export type Access = `${'r' | '-'}${'w' | '-'}${'x' | '-'}`;

/** What a directory's quotas still allow; `Infinity` without one. Each replica's bytes count. */
export interface QuotaRoom {
  names: number;
  sizeBytes: number;
}
