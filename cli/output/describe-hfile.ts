// What `inspect` prints. Text shows bytes as the HBase shell does; JSON has them in hex.
import type { Cell, CellKey, HFileInfo } from '../../lib/hfile';
import { describeKey, printableKey } from '../../lib/hfile/format/keys';
import { count, formatBytes } from '../../lib/text';
import { columns } from './output';

const MAX_ENTRY_BYTES = 48;

export function infoLines(
  file: string,
  info: HFileInfo,
  verified: { blocks: number; cells?: number } | undefined,
): string[] {
  const { bloom, timeRange, zstdFraming } = info;
  const bloomType = bloom && [bloom.type, bloom.prefixLength].filter(Boolean).join(' ');
  const facts = [
    ['File:', file],
    ['Version:', `${info.majorVersion}.${info.minorVersion}`],
    [
      'Size:',
      `${formatBytes(info.sizeBytes)}; ${formatBytes(info.uncompressedBytes)} uncompressed`,
    ],
    ['Cells:', count(info.cellCount, 'cell')],
    ['First key:', info.firstKey ? describeKey(info.firstKey) : 'none'],
    ['Last key:', info.lastKey ? describeKey(info.lastKey) : 'none'],
    ['Time range:', timeRange ? `${timeRange.min} to ${timeRange.max}` : 'not recorded'],
    ['Compression:', zstdFraming ? `${info.compression} (${zstdFraming})` : info.compression],
    ['Encoding:', info.encoding],
    ['Checksums:', info.checksum],
    ['Tags:', info.hasCompressedTags ? 'compressed' : info.hasTags ? 'allowed' : 'none'],
    [
      'Bloom filter:',
      bloom
        ? `${bloomType}, ${count(bloom.keyCount, 'key')}, ${formatBytes(bloom.sizeBytes)}`
        : 'none',
    ],
    [
      'Index:',
      `${count(info.indexLevels, 'level')}, ${count(info.rootIndexCount, 'root entry', 'root entries')}`,
    ],
    ['Comparator:', info.comparator],
    [
      'Offsets:',
      `data ${info.firstDataBlockOffset} to ${info.lastDataBlockOffset}, load-on-open ${info.loadOnOpenOffset}, file-info ${info.fileInfoOffset}`,
    ],
  ];
  if (verified) {
    facts.push([
      'Verified:',
      `${count(verified.blocks, 'block')} and ${count(verified.cells ?? 0, 'cell')} are sound`,
    ]);
  }
  const entries = [...info.fileInfo].map(([name, value]) => [
    '',
    name,
    printableKey(value.subarray(0, MAX_ENTRY_BYTES)) + (value.length > MAX_ENTRY_BYTES ? '…' : ''),
  ]);
  return [...columns(facts), 'File-info:', ...columns(entries)];
}

export function cellLine(cell: Cell): string {
  const tags = cell.tags.map(({ type, value }) => `\ttag ${type}=${printableKey(value)}`);
  return `${describeKey(cell)}\t${printableKey(cell.value)}${tags.join('')}`;
}

export function infoJson(info: HFileInfo): object {
  const { firstKey, lastKey, timeRange, fileInfo } = info;
  return {
    ...info,
    firstKey: firstKey && keyJson(firstKey),
    lastKey: lastKey && keyJson(lastKey),
    timeRange: timeRange && { min: String(timeRange.min), max: String(timeRange.max) },
    fileInfo: Object.fromEntries([...fileInfo].map(([name, value]) => [name, hex(value)])),
  };
}

export function cellJson(cell: Cell): object {
  const tags = cell.tags.map(({ type, value }) => ({ type, value: hex(value) }));
  return { ...keyJson(cell), value: hex(cell.value), tags };
}

function keyJson({ row, family, qualifier, timestamp, type }: CellKey): object {
  return {
    row: hex(row),
    family: hex(family),
    qualifier: hex(qualifier),
    timestamp: String(timestamp),
    type,
  };
}

function hex(bytes: Buffer): string {
  return bytes.toString('hex');
}
