// Some tables keep old and deleted rows in their directories, and a log says which files count.
import { posix } from 'node:path';
import { orElse } from '../../../lib/errors';
import { relocate, type Location } from '../../../lib/fs';
import { mapCalls, type CheckContext } from '../../common/context';
import type { FoundFile } from './walk';

/** Hive pads its numbers to seven digits. Eight without a version are more likely a date. */
const IN_ACID_DIRECTORY =
  /\/(base_(\d{7}|\d{7,}_v\d+)|(delete_)?delta_\d{7,}_\d{7,}(_\d+)?(_v\d+)?)\//;
/** The other kinds give their files these endings. */
const DATA_FILE = /\.(parquet|orc|avro)$/i;
const LOGS = { _delta_log: 'a Delta table', '.hoodie': 'a Hudi table' };

/** Returns the files, or none if any is in such a table. The input may be any directory inside one. */
export async function refuseTables(
  { signal, findings }: CheckContext,
  files: FoundFile[],
): Promise<FoundFile[]> {
  const tables = await findTables(files, signal);
  findings.problems.push(...tables.values());
  return tables.size === 0 ? files : [];
}

/** Maps the URI of each such table that holds any of the files to its problem. */
export async function findTables(
  files: FoundFile[],
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const refused = new Map<string, string>();
  const directories = new Map<string, Location>();
  for (const file of files) {
    let dir = relocate(file, posix.dirname(file.path));
    const acid = IN_ACID_DIRECTORY.exec(file.path);
    if (acid)
      refused.set(relocate(file, file.path.slice(0, acid.index) || '/').uri, 'a Hive ACID table');
    for (
      ;
      DATA_FILE.test(file.path) && dir.path !== '/' && !directories.has(dir.uri);
      dir = relocate(dir, posix.dirname(dir.path))
    ) {
      directories.set(dir.uri, dir);
    }
  }

  async function kindOf({ fs, path }: Location): Promise<string | undefined> {
    const isDirectory = async (name: string): Promise<boolean> =>
      (await fs.stat(`${path}/${name}`, signal))?.type === 'directory';
    for (const [name, kind] of Object.entries(LOGS)) if (await isDirectory(name)) return kind;
    const entries = (await isDirectory('metadata'))
      ? await fs.list(`${path}/metadata`, signal)
      : [];
    return entries.some(({ name }) => /\.metadata\.json(\.gz)?$/.test(name))
      ? 'an Iceberg table'
      : undefined;
  }
  // A partition is never a table's top, and there may be thousands of those.
  const tops = [...directories.values()].filter(({ path }) => !posix.basename(path).includes('='));
  await mapCalls(tops, async (dir) => {
    const kind = await kindOf(dir).catch(orElse(undefined, 'PermissionDenied'));
    if (kind) refused.set(dir.uri, kind);
  });

  const problemOf = (uri: string, kind: string): string =>
    `${uri}: it is ${kind}, whose files also hold rows that were deleted or replaced. Write the table to a plain directory with Spark or Hive, and import that.`;
  return new Map([...refused].map(([uri, kind]) => [uri, problemOf(uri, kind)]));
}
