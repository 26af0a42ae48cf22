import { ByteWriter } from '../../bytes/byte-writer';
import { int32Bytes, int64Bytes } from '../../bytes/bytes';
import { wordsOf } from '../../bytes/words';
import { corrupt, unsupported, type Place } from '../file-errors';
import { INFO, requiredEntry, settingEntry, type FileInfo } from '../format/file-info';
import { KEY_END_BYTES, LATEST_TIMESTAMP, TYPE_CODES } from '../format/keys';
import type { BloomSettings, BloomType } from '../types';

/** The delete-family filter is always by row. */
export const BY_ROW: BloomSettings = { type: 'ROW' };

const FIRST_IN_COLUMN = Buffer.concat([
  int64Bytes(LATEST_TIMESTAMP),
  Buffer.of(TYPE_CODES.Maximum),
]);

export function isBloomType(name: string): name is BloomType {
  return name === 'ROW' || name === 'ROWCOL' || name === 'ROWPREFIX_FIXED_LENGTH';
}

/** What a filter hashes for a cell: its row, a prefix of it, or a key without family and time. */
export function writeBloomKey(
  out: ByteWriter,
  settings: BloomSettings,
  key: DataView,
  start: number,
  length: number,
): ByteWriter {
  const rowLength = key.getUint16(start);
  if (settings.type === 'ROW') return out.rawWords(key, start + 2, rowLength);
  if (settings.type !== 'ROWCOL')
    return out.rawWords(key, start + 2, Math.min(rowLength, settings.prefixLength!));
  const qualifier = 3 + rowLength + key.getUint8(start + 2 + rowLength);
  out.rawWords(key, start, 2 + rowLength).uint8(0);
  return out
    .rawWords(key, start + qualifier, length - KEY_END_BYTES - qualifier)
    .raw(FIRST_IN_COLUMN);
}

export function bloomKeyOf(settings: BloomSettings, key: Buffer): Buffer {
  return writeBloomKey(new ByteWriter(), settings, wordsOf(key), 0, key.length).view();
}

export function parseBloomSettings(info: FileInfo, place: Place): BloomSettings | undefined {
  const type = settingEntry(info, INFO.bloomType);
  if (type === 'NONE') return undefined;
  if (!isBloomType(type)) {
    const reason = `its Bloom filter has the type ${type}, which is not supported`;
    throw unsupported(place.name, reason, 'with NONE, ROW, ROWCOL or ROWPREFIX_FIXED_LENGTH');
  }
  if (type !== 'ROWPREFIX_FIXED_LENGTH') return { type };
  const prefixLength = requiredEntry(info, INFO.bloomParameter, place).int32();
  if (prefixLength < 1) throw corrupt(place, `the Bloom filter's prefix length is ${prefixLength}`);
  return { type, prefixLength };
}

/** Makes the file-info describe this filter, or none. */
export function setBloomEntries(
  info: FileInfo,
  settings: BloomSettings | undefined,
  lastKey: Buffer,
): void {
  for (const name of [INFO.bloomType, INFO.bloomParameter, INFO.lastBloomKey]) info.delete(name);
  if (!settings) return;
  info.set(INFO.bloomType, Buffer.from(settings.type));
  info.set(INFO.lastBloomKey, bloomKeyOf(settings, lastKey));
  if (settings.type === 'ROWPREFIX_FIXED_LENGTH') {
    info.set(INFO.bloomParameter, int32Bytes(settings.prefixLength!));
  }
}
