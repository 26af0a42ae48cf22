import type { TableDescriptor } from '../../../lib/hbase';
import type { TablePlan } from '../../common/table/new-table';
import type { Input } from '../../journal';
import { overlapping } from '../precedence';
import type { FileTail } from './read-tails';

/**
 * A table that takes these files as they are. A family is set up as `copied` says, or else like
 * its largest file.
 * @param families those of the source, with or without files
 */
export function planTable(
  families: string[],
  files: FileTail[],
  copied?: TableDescriptor,
): TablePlan {
  const largest = new Map<string, FileTail>();
  for (const file of files.toSorted((a, b) => a.input.sizeBytes - b.input.sizeBytes)) {
    largest.set(file.input.family, file);
  }
  const described = copied?.families ?? [];
  const others = [...new Set(families)]
    .filter((name) => !described.some((family) => family.name === name))
    .map((name) => {
      const { compression = 'NONE', encoding = 'NONE' } = largest.get(name) ?? {};
      return { name, settings: { COMPRESSION: compression, DATA_BLOCK_ENCODING: encoding } };
    });
  return {
    families: [...described, ...others],
    splitKeys: splitKeysBetween(files.map((file) => file.input)),
    settings: copied?.settings,
  };
}

/** The first row of each group of overlapping files but the first, so that no file is cut. */
export function splitKeysBetween(files: Pick<Input, 'firstRow' | 'lastRow'>[]): string[] {
  const groups = overlapping(files, (file) => [file.firstRow, file.lastRow]);
  return groups.slice(1).map(([first]) => first!.firstRow);
}
