import { posix } from 'node:path';
import { BulkLoadError } from '../errors';

export interface Uri {
  /** In lower case. Empty for a bare path. */
  scheme: string;
  authority: string;
  path: string;
}

/** Splits as Hadoop's Path does: nothing is decoded, and `?` and `#` mean nothing. */
export function parseUri(spelling: string): Uri {
  const match = /^([a-z][a-z\d+.-]*):(?:\/\/([^/]*))?(.*)$/is.exec(spelling);
  if (!match) return { scheme: '', authority: '', path: spelling };
  return { scheme: match[1]!.toLowerCase(), authority: match[2] ?? '', path: match[3] || '/' };
}

/** Absolute, without empty, `.` or `..` parts, and without a trailing slash. */
export function normalisePath(path: string): string {
  return posix.resolve('/', path);
}

/** Refuses what a server would take for another path. */
export function checkPath(path: string): string {
  if (path.startsWith('/') && !/\/\.\.?(\/|$)|[\0\p{Surrogate}]/u.test(path)) return path;
  throw new BulkLoadError('InvalidInput', {
    subject: JSON.stringify(path),
    reason: 'an HDFS path must be absolute, valid text, and free of "." and ".." parts',
  });
}

/** The path as it goes into a URL. */
export function escapePath(path: string): string {
  return encodeURIComponent(checkPath(path)).replaceAll('%2F', '/');
}
