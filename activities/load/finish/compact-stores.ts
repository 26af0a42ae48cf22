import { BulkLoadError } from '../../../lib/errors';
import { isOpen, regionOf } from '../../../lib/hbase';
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
  let asked = 0;
  await mapCalls(stores.values(), async ({ region, family }) => {
    if (!isOpen(region) || !compacted.includes(family)) return;
    try {
      await cluster.hbase.compact(region, family, 'major', signal);
      asked++;
    } catch (error) {
      // The cells are in the table, so a store that cannot be asked must not hold the load up.
      if (!(error instanceof BulkLoadError)) throw error;
    }
  });
  return `Asked for a major compaction of ${asked} of the ${count(stores.size, 'store')} that took files.`;
}
