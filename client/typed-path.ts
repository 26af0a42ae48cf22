import { existsSync } from 'node:fs';
import { BulkLoadError } from '../lib/errors';
import type { FileSystems, Location } from '../lib/fs';

/** Resolves a path that a person gave, who may have taken a bare one for local. */
export async function resolveTyped(
  fileSystems: FileSystems,
  spelling: string,
  signal: AbortSignal,
): Promise<Location> {
  const location = await fileSystems.resolve(spelling, signal);
  if (!location.fs.capabilities.shared || !existsSync(spelling)) return location;
  if (await location.fs.stat(location.path, signal)) return location;
  throw new BulkLoadError('NotFound', {
    subject: spelling,
    reason: 'a bare path means HDFS, where this does not exist, although it does on this machine',
    remedy: `For the local one, write ${spelling.startsWith('/') ? 'file://' : './'}${spelling}`,
  });
}
