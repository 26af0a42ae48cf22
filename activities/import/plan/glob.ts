import { posix } from 'node:path';
import { GLOBSTAR, Minimatch, type ParseReturnFiltered } from 'minimatch';
import type { FileStatus, Location } from '../../../lib/fs';
import { GLOB_SYNTAX, isHidden } from '../../common/source-files';

export interface Match {
  path: string;
  status: FileStatus;
  /** The names beside it, if it was found by a pattern. */
  siblings?: Set<string>;
}

/**
 * What a path names: itself if it exists, else whatever it matches as a glob, in order.
 * `undefined` if it is no glob, or a directory before its first pattern is missing.
 */
export async function expand(
  { fs, path }: Location,
  signal: AbortSignal,
): Promise<Match[] | undefined> {
  const itself = await fs.stat(path, signal);
  if (itself) return [{ path, status: itself }];
  // A directory that exists is taken as it is spelled, whatever characters it has.
  let base = posix.dirname(path);
  let status: FileStatus | undefined;
  while (!(status = await fs.stat(base, signal)) && base !== '/') base = posix.dirname(base);
  const glob = new Minimatch(posix.relative(base, path), GLOB_SYNTAX);
  if (status?.type !== 'directory' || !glob.hasMagic()) return undefined;

  const listings = new Map<string, { entries: FileStatus[]; siblings: Set<string> }>();
  const matches: Match[] = [];
  async function visit(dir: string, [part, ...rest]: ParseReturnFiltered[]): Promise<void> {
    if (!listings.has(dir)) {
      const entries = await fs.list(dir, signal);
      listings.set(dir, { entries, siblings: new Set(entries.map(({ name }) => name)) });
    }
    const { entries, siblings } = listings.get(dir)!;
    if (part === GLOBSTAR && rest.length > 0) await visit(dir, rest);
    for (const entry of entries) {
      const isLiteral = typeof part === 'string';
      if (isLiteral ? part !== entry.name : part instanceof RegExp && !part.test(entry.name))
        continue;
      const found = posix.join(dir, entry.name);
      if (rest.length === 0) matches.push({ path: found, status: entry, siblings });
      else if (entry.type === 'directory' && (isLiteral || !isHidden(entry))) {
        await visit(found, part === GLOBSTAR ? [part, ...rest] : rest);
      }
    }
  }
  for (const parts of glob.set) await visit(base, parts);
  const startsPlainly = glob.set.length === 1 && typeof glob.set[0]![0] === 'string';
  return matches.length === 0 && startsPlainly ? undefined : matches;
}
