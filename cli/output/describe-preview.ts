// What `import --dry-run` prints of its sample.
import type { ImportPreview, PreviewFormat } from '../../contract/results';
import { sum } from '../../lib/lists';
import { count } from '../../lib/text';
import { columns } from './output';

export function previewLines(preview: ImportPreview): string[] {
  const { formats, cells, sampledRows, regions, spread } = preview;
  const cellRows = cells.map(({ row, column, timestamp, type, value }) => [
    '',
    row,
    column,
    timestamp,
    type === 'Put' ? value : `(${type})`,
  ]);
  const regionRows = spread.map(({ startKey, rows }) => [
    '',
    count(rows, 'row'),
    startKey === '' ? 'in the first region' : `in the region from ${startKey}`,
  ]);
  const others = sampledRows - sum(spread, (region) => region.rows);
  if (spread.length < (regions ?? 0) && others > 0) {
    regionRows.push(['', count(others, 'row'), 'in other regions, or without a cell']);
  }
  return [
    ...formats.flatMap(formatLines),
    ...(cells.length > 0 ? ['First cells:', ...columns(cellRows)] : []),
    ...(spread.length > 0
      ? [
          `A sample of ${count(sampledRows, 'record')} over ${count(regions!, 'region')}:`,
          ...columns(regionRows),
        ]
      : []),
  ];
}

function formatLines({ format, separator, files, fields }: PreviewFormat): string[] {
  const between = separator === undefined ? '' : `, with "${separator}" between fields`;
  return [
    `Format: ${format}${between} (${count(files, 'file')})`,
    ...columns(fields.map((field) => ['', field])),
  ];
}
