// A file that has left staging may still not be served: a server can fail to open it after the
// rename, a deposed one can rename it after its successor has listed the store, and anyone can
// delete it. So it counts as loaded only on evidence.
import { orElse } from '../errors';
import { isOpen, regionIndexOf, type OpenRegion, type Region } from '../hbase';
import type { QueuedFile, Taken } from '../journal';
import type { StepContext } from './cluster';
import { whyClosed } from './staging';

export type TakenFile = QueuedFile & { taken: Taken };

/** One look at a table, for files that its servers have taken. It changes nothing. */
export class Search {
  private readonly namesById = new Map<string, Map<string | undefined, string>>();
  private readonly served = new Map<string, string[]>();

  private constructor(
    private readonly context: StepContext,
    private readonly table: string,
    private readonly regions: Region[],
  ) {}

  static async begin(context: StepContext, table: string): Promise<Search> {
    return new Search(context, table, await context.cluster.hbase.regions(table, context.signal));
  }

  async evidenceFor(file: TakenFile): Promise<'fileId' | 'sample' | undefined> {
    const { cluster, signal } = this.context;
    const { family, lastRow, sample, taken } = file;
    const region = this.regionOf(file);
    if (!isOpen(region)) throw await whyClosed(this.context, this.table, [region]);
    const name = await this.nameInStore(file);
    if (name !== undefined) {
      // After a split or merge, the names of references and links contain that of the file.
      if ((await this.servedBy(region, family)).some((n) => n.includes(name))) return 'fileId';
      // Another file can hold the sample's key too. One that was compacted soon leaves the store.
      if (region.encodedName === taken.region) return undefined;
    }
    if (!sample) return undefined;
    const present = await cluster.hbase
      .hasCell(region, { ...sample, row: lastRow, family }, signal)
      .catch(orElse(false, 'PermissionDenied'));
    return present ? 'sample' : undefined;
  }

  regionOf({ lastRow }: QueuedFile): Region {
    return this.regions[regionIndexOf(this.regions, lastRow)]!;
  }

  private async nameInStore({ fileId, taken }: TakenFile): Promise<string | undefined> {
    const { cluster, signal } = this.context;
    if (!this.namesById.has(taken.storeDir)) {
      const entries = await cluster.hdfs
        .list(taken.storeDir, signal)
        .catch(orElse([], 'NotFound', 'PermissionDenied'));
      this.namesById.set(taken.storeDir, new Map(entries.map((e) => [e.fileId, e.name])));
    }
    return fileId && this.namesById.get(taken.storeDir)!.get(fileId);
  }

  private async servedBy(region: OpenRegion, family: string): Promise<string[]> {
    const { cluster, signal } = this.context;
    const key = `${region.name}/${family}`;
    const names = this.served.get(key) ?? (await cluster.hbase.storeFiles(region, family, signal));
    this.served.set(key, names);
    return names;
  }
}
