import { pause } from '../../../lib/abort';
import { BulkLoadError, orElse } from '../../../lib/errors';
import { isOpen, regionOf, type Region } from '../../../lib/hbase';
import { count } from '../../../lib/text';
import { mapCalls, TableContext } from '../../common/context';
import { isCompacted } from '../../common/table/store-rules';
import type { CommittedFile, LoadTask } from '../../journal';
import type { LoadCall } from './load-call';

const LOOK_INTERVAL_MS = 500;
/** One look might fall between two compactions of a queue. */
const LOOKS = 4;

/**
 * A store with `hbase.hstore.blockingStoreFiles` files holds up its region's writes, so it gets no
 * more while a compaction may yet relieve it. Not every server starts one after a bulk load, so we
 * ask. Returns a warning if a store is full and the server is compacting nothing, as after
 * `compaction_switch false`.
 * @param isIdle the server has already been found to be so
 */
export async function awaitRoomInStores(
  { cluster: { hbase }, signal, table }: TableContext,
  { region, files }: LoadCall,
  blockingFiles: LoadTask['blockingFiles'],
  isIdle: boolean,
): Promise<string | undefined> {
  let warning: string | undefined;
  for (const [family, limit] of Object.entries(blockingFiles)) {
    if (!files.some((file) => file.family === family)) continue;
    const countFiles = async (): Promise<number> =>
      (await hbase.storeFiles(region, family, signal)).length;
    const before = await countFiles();
    if (before < limit) continue;
    // A space quota can forbid compactions.
    await hbase.compact(region, family, 'minor', signal).catch(orElse(undefined, 'Rejected'));
    let isComing = false;
    for (let look = isIdle ? 1 : LOOKS; look > 0 && !isComing; look--) {
      await pause(LOOK_INTERVAL_MS, signal);
      isComing = (await hbase.isCompacting(region.server, signal)) || (await countFiles()) < before;
    }
    const held = await countFiles();
    if (held < limit) continue;
    if (isComing) {
      throw new BulkLoadError('StoreFull', {
        subject: `region ${region.encodedName}`,
        reason: `waiting for a compaction of family "${family}", which holds ${count(held, 'file')}`,
        remedy: `If none comes, run major_compact or raise hbase.hstore.blockingStoreFiles above ${limit}.`,
      });
    }
    warning =
      `Table ${table} has stores with ${limit} files or more, which can hold up its writes, and HBase did not compact them when asked. ` +
      'They were loaded all the same. Check compaction_switch, then run major_compact.';
  }
  return warning;
}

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
