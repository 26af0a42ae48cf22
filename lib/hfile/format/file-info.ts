import { booleanBytes, int32Bytes, int64Bytes } from '../../bytes/bytes';
import { isEncoding, type CellLayout } from '../encodings';
import { corrupt, unsupported, type Place } from '../file-errors';
import type { TimeRange } from '../types';
import { ByteReader } from './byte-reader';
import { printableName } from './keys';
import { decodeMessage, encodeMessage } from './messages';

export type FileInfo = Map<string, Buffer>;

/** Entries that describe a file's own bytes and cells (HFileInfo, HStoreFile). */
export const INFO = {
  lastKey: 'hfile.LASTKEY',
  averageKeyLength: 'hfile.AVG_KEY_LEN',
  averageValueLength: 'hfile.AVG_VALUE_LEN',
  createTime: 'hfile.CREATE_TIME_TS',
  maxTagsLength: 'hfile.MAX_TAGS_LEN',
  tagsCompressed: 'hfile.TAGS_COMPRESSED',
  biggestCellKey: 'hfile.KEY_OF_BIGGEST_CELL',
  biggestCellLength: 'hfile.LEN_OF_BIGGEST_CELL',
  encoding: 'DATA_BLOCK_ENCODING',
  indexEncoding: 'INDEX_BLOCK_ENCODING',
  cellVersion: 'KEY_VALUE_VERSION',
  maxSequenceId: 'MAX_MEMSTORE_TS_KEY',
  bloomType: 'BLOOM_FILTER_TYPE',
  bloomParameter: 'BLOOM_FILTER_PARAM',
  lastBloomKey: 'LAST_BLOOM_KEY',
  deleteFamilyCount: 'DELETE_FAMILY_COUNT',
  timeRange: 'TIMERANGE',
  earliestPut: 'EARLIEST_PUT_TS',
} as const;

/** Entries that say where a file came from and how a store should treat it. */
export const ORIGIN = {
  bulkLoadTime: 'BULKLOAD_TIMESTAMP',
  bulkLoadTask: 'BULKLOAD_SOURCE_TASK',
  majorCompaction: 'MAJOR_COMPACTION_KEY',
  excludeFromMinorCompaction: 'EXCLUDE_FROM_MINOR_COMPACTION',
  compactionEvent: 'COMPACTION_EVENT_KEY',
  fileSequenceId: 'MAX_SEQ_ID_KEY',
  keepSequenceIds: 'SKIP_RESET_SEQ_ID',
  mobReferences: 'MOB_FILE_REFS',
} as const;

const STRUCTURAL = new Set<string>(Object.values(INFO));
const PROTOBUF_MAGIC = Buffer.from('PBUF');

export function isStructural(name: string): boolean {
  return STRUCTURAL.has(name) || name.startsWith('hfile.');
}

/** What HFileOutputFormat2 adds to a file. */
export function bulkLoadEntries(): FileInfo {
  return new Map([
    [ORIGIN.bulkLoadTime, int64Bytes(Date.now())],
    [ORIGIN.bulkLoadTask, Buffer.from('hbase-bulkload')],
    [ORIGIN.majorCompaction, booleanBytes(true)],
    [ORIGIN.excludeFromMinorCompaction, booleanBytes(false)],
  ]);
}

export function parseFileInfo(input: ByteReader): FileInfo {
  if (!input.slice(4).equals(PROTOBUF_MAGIC)) throw input.corrupt('the file-info lacks its magic');
  type Message = { entries: { name: Buffer; value: Buffer }[] };
  const { entries } = decodeMessage<Message>('FileInfo', input.slice(input.varint()), input.place);
  return new Map(
    entries.map(({ name, value }) => [Buffer.from(name).toString('latin1'), Buffer.from(value)]),
  );
}

export function encodeFileInfo(info: FileInfo): Buffer {
  const names = [...info.keys()].sort();
  const entries = names.map((name) => ({
    name: Buffer.from(name, 'latin1'),
    value: info.get(name),
  }));
  return Buffer.concat([PROTOBUF_MAGIC, encodeMessage('FileInfo', { entries })]);
}

/** An entry that HBase cannot open the file without. */
export function requiredEntry(info: FileInfo, name: string, place: Place): ByteReader {
  const value = info.get(name);
  if (!value) throw corrupt(place, `the file-info lacks ${name}`);
  return new ByteReader(value, place);
}

export function settingEntry(info: FileInfo, name: string): string {
  return printableName(info.get(name) ?? 'NONE');
}

export function parseLayout(info: FileInfo, place: Place): CellLayout {
  const encoding = settingEntry(info, INFO.encoding);
  if (!isEncoding(encoding)) {
    const reason = `its blocks have the encoding ${encoding}, which is not supported`;
    throw unsupported(place.name, reason, 'with NONE, PREFIX, DIFF, FAST_DIFF or ROW_INDEX_V1');
  }
  const indexEncoding = settingEntry(info, INFO.indexEncoding);
  if (indexEncoding !== 'NONE') {
    const reason = `its index has the encoding ${indexEncoding}, which is not supported`;
    throw unsupported(place.name, reason, 'without an index encoding');
  }
  const hasTags = info.has(INFO.maxTagsLength);
  return {
    encoding,
    hasTags,
    hasCompressedTags: hasTags && Boolean(info.get(INFO.tagsCompressed)?.[0]),
    hasSequenceIds: info.get(INFO.cellVersion)?.equals(int32Bytes(1)) ?? false,
  };
}

/** TimeRangeTracker has two stored forms, and uses a negative maximum for "no cells". */
export function parseTimeRange(info: FileInfo, place: Place): TimeRange | undefined {
  const bytes = info.get(INFO.timeRange);
  if (!bytes) return undefined;
  let range: TimeRange;
  if (bytes.subarray(0, 4).equals(PROTOBUF_MAGIC)) {
    const { min, max } = decodeMessage<Record<keyof TimeRange, string>>(
      'TimeRange',
      bytes.subarray(4),
      place,
      String,
    );
    range = { min: BigInt(min), max: BigInt(max) };
  } else {
    const input = new ByteReader(bytes, place);
    range = { min: input.int64(), max: input.int64() };
  }
  return range.max < 0n ? undefined : range;
}
