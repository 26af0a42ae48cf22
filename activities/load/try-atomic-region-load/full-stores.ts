import { pause } from '../../../lib/abort';
import { BulkLoadError, orElse } from '../../../lib/errors';
import { count } from '../../../lib/text';
import type { TableContext } from '../../common/context';
import type { LoadTask } from '../../journal';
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
