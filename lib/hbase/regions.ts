import { sortedBy } from '../lists';
import type { RegionSpecifier } from './rpc/messages';

/** Row keys are lower-case hex, which sorts like the bytes. An empty key is an open end. */
export interface Region {
  /** In hex. Servers find a region only by this, whatever type a specifier claims. */
  name: string;
  encodedName: string;
  startKey: string;
  endKey: string;
  /** host:port; absent while the region is not open anywhere. */
  server?: string;
  /** When it was last opened, by the Master's clock. Only good for telling two openings apart. */
  openedAt?: string;
  /** Present if this is no region, but a stretch of rows where hbase:meta is broken. */
  inconsistency?: string;
}

export type OpenRegion = Region & { server: string };

export function isOpen(region: Region): region is OpenRegion {
  return region.server !== undefined;
}

export function specify({ name }: Region): RegionSpecifier {
  return { type: 1, value: Buffer.from(name, 'hex') };
}

/** Sorts a table's regions so that they cover every row once, marking holes and overlaps. */
export function toChain(regions: Region[]): Region[] {
  const sorted = sortedBy(regions, (region) => region.startKey);
  const broken = (startKey: string, endKey: string, inconsistency: string): Region => ({
    name: '',
    encodedName: '',
    startKey,
    endKey,
    inconsistency,
  });
  const hole = (startKey: string, endKey: string): Region => {
    const where = startKey ? `row 0x${startKey}` : 'the first row';
    return broken(startKey, endKey, `hbase:meta has a hole at ${where}`);
  };

  const chain: Region[] = [];
  for (const region of sorted) {
    const previous = chain.at(-1);
    const reached = previous?.endKey ?? '';
    if (previous && (reached === '' || region.startKey < reached)) {
      const endKey =
        reached === '' || region.endKey === '' ? '' : [reached, region.endKey].sort()[1]!;
      const inconsistency =
        previous.inconsistency ??
        `regions ${previous.encodedName} and ${region.encodedName} overlap`;
      chain[chain.length - 1] = broken(previous.startKey, endKey, inconsistency);
      continue;
    }
    if (region.startKey !== reached) chain.push(hole(reached, region.startKey));
    chain.push(region);
  }
  const reached = chain.at(-1)?.endKey;
  return reached === '' ? chain : [...chain, hole(reached ?? '', '')];
}

/** The region of a chain that holds `row`. */
export function regionOf(regions: readonly Region[], row: string): Region {
  return regions[regionIndexOf(regions, row)]!;
}

/** The index of the region holding `row`, in a chain. */
export function regionIndexOf(regions: readonly { startKey: string }[], row: string): number {
  let low = 0;
  let high = regions.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >>> 1;
    if (regions[middle]!.startKey <= row) low = middle;
    else high = middle - 1;
  }
  return low;
}
