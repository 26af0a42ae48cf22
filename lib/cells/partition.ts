// Divides sorted runs into key ranges of similar size, by the keys of their indexes. Keys are hex,
// and an empty one is an open end.
import { countLeading } from '../bytes/bytes';
import { sizeOf, sortedBy } from '../lists';
import type { RunIndex } from './run-writer';

/** Each region costs a task at least one file, however little it gets. */
const MAX_REGIONS_PER_RANGE = 64;

interface KeyRange {
  startKey: string;
  endKey: string;
}

export interface Partition extends KeyRange {
  /** The starts of regions inside the range. */
  cuts: string[];
  sizeBytes: number;
}

interface Sample {
  key: string;
  /** Of the rows from this key to the next of its run. */
  sizeBytes: number;
}

export function samplesOf(runs: RunIndex[]): Sample[] {
  const samples = runs.flatMap(({ keys, offsets, sizeBytes }) =>
    keys.map((key, i) => ({ key, sizeBytes: (offsets[i + 1] ?? sizeBytes) - offsets[i]! })),
  );
  return sortedBy(samples, ({ key }) => key);
}

/** The starts of all pieces but the first. One row is never divided, so there may be fewer. */
export function quantiles(samples: Sample[], pieces: number): string[] {
  const pieceBytes = sizeOf(samples) / pieces;
  const keys: string[] = [];
  let passedBytes = 0;
  let dueBytes = pieceBytes;
  for (const { key, sizeBytes } of samples) {
    if (passedBytes >= dueBytes && key > (keys.at(-1) ?? samples[0]!.key)) {
      keys.push(key);
      while (dueBytes <= passedBytes) dueBytes += pieceBytes;
    }
    passedBytes += sizeBytes;
  }
  return keys;
}

/**
 * Covers all rows with ranges of about `targetBytes`: small regions together, large ones in pieces.
 * @param splitKeys the starts of all regions but the first
 */
export function partition(
  samples: Sample[],
  splitKeys: string[],
  targetBytes: number,
  maxPiecesPerRegion: number,
): Partition[] {
  const ranges: Partition[] = [];
  for (const region of rangesBetween({ startKey: '', endKey: '' }, splitKeys)) {
    const own = within(samples, region);
    const sizeBytes = sizeOf(own);
    const pieces = Math.min(maxPiecesPerRegion, Math.round(sizeBytes / targetBytes));
    const last = ranges.at(-1);
    const fitsLast =
      last &&
      last.sizeBytes + sizeBytes <= targetBytes &&
      last.cuts.length + 1 < MAX_REGIONS_PER_RANGE;
    if (fitsLast) {
      last.cuts.push(region.startKey);
      last.endKey = region.endKey;
      last.sizeBytes += sizeBytes;
      continue;
    }
    for (const piece of rangesBetween(region, pieces > 1 ? quantiles(own, pieces) : [])) {
      ranges.push({ ...piece, cuts: [], sizeBytes: sizeOf(within(own, piece)) });
    }
  }
  return ranges;
}

/** The bytes of a run that hold all its rows in a range, and perhaps some on either side. */
export function extentOf(
  { keys, offsets, sizeBytes, lastRow }: RunIndex,
  { startKey, endKey }: KeyRange,
): { offset: number; length: number } | undefined {
  if (lastRow < startKey) return undefined;
  const offset = offsets[countLeading(keys, (key) => key <= startKey) - 1] ?? 0;
  const end = offsets[countLeading(keys, (key) => endKey === '' || key < endKey)] ?? sizeBytes;
  return end > offset ? { offset, length: end - offset } : undefined;
}

function rangesBetween({ startKey, endKey }: KeyRange, cuts: string[]): KeyRange[] {
  return [startKey, ...cuts].map((key, i) => ({ startKey: key, endKey: cuts[i] ?? endKey }));
}

function within(samples: Sample[], { startKey, endKey }: KeyRange): Sample[] {
  return samples.slice(
    countLeading(samples, ({ key }) => key < startKey),
    countLeading(samples, ({ key }) => endKey === '' || key < endKey),
  );
}
