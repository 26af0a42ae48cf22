import { BulkLoadError } from '../../../lib/errors';
import { isOpen, regionOf, type Region } from '../../../lib/hbase';
import { count } from '../../../lib/text';
import { mapCalls, type TableContext } from '../../common/context';
import { isCompacted } from '../../common/table/store-rules';
import type { CommittedFile } from '../../journal';

/** Asks for a major compaction of each store that took files. Returns a notice. */
export async function compactAfterwards(
  { cluster, signal, table }: TableContext,
  files: CommittedFile[],
): Promise<string> {
  const regions = await cluster.hbase.regions(table, signal);
  const compacted = (await cluster.hbase.families(table, signal))
    .filter((family) => isCompacted(family, cluster.settings))
    .map((family) => family.name);
  if (compacted.length === 0) return `Table ${table} was not compacted, as its compaction is off.`;
  const stores = new Map(
    files.map(({ family, lastRow }) => {
      const region = regionOf(regions, lastRow);
      return [`${region.startKey}/${family}`, { region, family }];
    }),
  );
  // The cells are in the table, so a store that cannot be asked is no reason to hold the load up.
  const ask = async ({ region, family }: { region: Region; family: string }): Promise<boolean> => {
    if (!isOpen(region) || !compacted.includes(family)) return false;
    try {
      await cluster.hbase.compact(region, family, 'major', signal);
      return true;
    } catch (error) {
      if (error instanceof BulkLoadError) return false;
      throw error;
    }
  };
  const asked = (await mapCalls(stores.values(), ask)).filter(Boolean).length;
  return `Asked for a major compaction of ${asked} of the ${count(stores.size, 'store')} that took files.`;
}
