// What a dry run of an import shows. It is kept small, since it enters the workflow's history.
import type {
  ImportPreview,
  PreviewCell,
  PreviewFormat,
  PreviewRegion,
} from '../../../contract/results';
import type { BulkLoadResult } from '../../../contract/types';
import { regionIndexOf } from '../../../lib/hbase';
import { printableKey } from '../../../lib/hfile/format/keys';
import { groupBy, sum } from '../../../lib/lists';
import type { MapperRunner } from '../../../lib/mapping/mapper-runner';
import { partitionOf } from '../../../lib/mapping/partition';
import { count, shorten } from '../../../lib/text';
import { toBuffer } from '../../../lib/values/byte-string';
import { describeType } from '../../../lib/values/types';
import type { StepContext } from '../../common/context';
import type { ImportFile, ImportPlan } from '../../journal';
import { fieldsOf } from '../encoder';
import { openInput } from '../input-file';
import { plannedResult } from '../results';
import { takeSample, type Sample } from './sample';

const MAX_FORMATS = 5;
const MAX_FIELDS = 100;
const MAX_REGIONS = 10;
const MAX_CHARS = 200;
/** Fewer say nothing about a spread. */
const MIN_SPREAD_ROWS = 100;
const FEW_PLACES = 4;

export async function previewImport(
  context: StepContext,
  plan: ImportPlan,
  runner?: MapperRunner,
): Promise<BulkLoadResult> {
  const kinds = groupBy(plan.files, (file) => file.layout).slice(0, MAX_FORMATS);
  const formats = await Promise.all(kinds.map((files) => describeFormat(context, plan, files)));
  const result = plannedResult(plan);
  // Only a worker has the mapper, and only this machine has the files.
  const canMap = plan.rules.mapper === undefined || runner !== undefined;
  const sample = canMap ? await takeSample(context, plan, runner) : undefined;
  const starts = await regionStartsOf(context, plan);
  const spread = sample && starts ? spreadOf(sample, starts) : [];
  const preview: ImportPreview = {
    formats,
    cells: sample?.firstCells.map(describeCell) ?? [],
    sampledRows: sample?.records ?? 0,
    regions: starts?.length,
    spread: spread.slice(0, MAX_REGIONS),
  };
  const warnings = sample
    ? [...inputWarnings(sample), ...spreadWarnings(sample, spread, starts?.length ?? 0)]
    : ['No cells are shown, since the files are on this machine and the mapper is on the workers.'];
  return {
    ...result,
    imported: { ...result.imported!, preview },
    notices: [...result.notices, ...warnings],
  };
}

async function describeFormat(
  context: StepContext,
  { rules }: ImportPlan,
  files: ImportFile[],
): Promise<PreviewFormat> {
  const file = files[0]!;
  const layout = rules.layouts[file.layout]!;
  const typed = await (await openInput(context, rules.layouts, file)).fields?.();
  const fields = [
    ...fieldsOf(layout, typed).map(
      ({ name, type }, i) => `${name || `$${i + 1}`} ${describeType(type)}`,
    ),
    ...[...partitionOf(file.name).keys()].map((name) => `${name} string (partition)`),
  ];
  const byte = layout.separator === undefined ? undefined : String.fromCharCode(layout.separator);
  const separator = typed ? undefined : (layout.syntax?.separator ?? byte);
  const hidden = fields.length - MAX_FIELDS;
  return {
    format: layout.format,
    separator: separator && printableKey(toBuffer(separator)),
    files: files.length,
    fields: [
      ...fields.slice(0, MAX_FIELDS).map((field) => shorten(field, MAX_CHARS)),
      ...(hidden > 0 ? [`and ${count(hidden, 'more field')}`] : []),
    ],
  };
}

function describeCell(cell: Sample['firstCells'][number]): PreviewCell {
  return {
    row: show(cell.row),
    column: `${show(cell.family)}:${show(cell.qualifier)}`,
    timestamp: String(cell.timestamp),
    type: cell.type,
    value: show(cell.value),
  };
}

function show(bytes: Buffer): string {
  const text = printableKey(bytes.subarray(0, MAX_CHARS + 1));
  return text.length > MAX_CHARS ? `${text.slice(0, MAX_CHARS).replace(/\\x?.?$/, '')}…` : text;
}

/** `undefined` if a sample of all keys is to decide them. */
async function regionStartsOf(
  { cluster, signal }: StepContext,
  { table, rules }: ImportPlan,
): Promise<{ startKey: string }[] | undefined> {
  if (rules.formats) return cluster.hbase.regions(table, signal);
  const splitKeys = rules.newTable?.splitKeys;
  return splitKeys && ['', ...splitKeys].map((startKey) => ({ startKey }));
}

function spreadOf({ rows }: Sample, regions: { startKey: string }[]): PreviewRegion[] {
  return groupBy([...rows], ([row]) => regionIndexOf(regions, row))
    .map((group) => ({
      startKey: show(Buffer.from(regions[regionIndexOf(regions, group[0]![0])]!.startKey, 'hex')),
      rows: sum(group, ([, records]) => records),
    }))
    .sort((a, b) => b.rows - a.rows);
}

function inputWarnings(sample: Sample): string[] {
  const { records, repeats, firstRepeat, badRows, firstBadRow, damage } = sample;
  const warnings = damage === undefined ? [] : [`The import would fail at ${damage}`];
  if (badRows > 0) {
    warnings.push(`The sample has ${count(badRows, 'bad row')}. The first is ${firstBadRow}.`);
  }
  if (firstRepeat) {
    const { row, column } = describeCell({ ...firstRepeat, value: Buffer.alloc(0) });
    warnings.push(
      `Keys repeat: ${repeats} of ${count(records, 'sampled record')} would replace a cell of an earlier one, first ${column} in row ${row}. To keep all, add a field to the row key, the qualifier or the timestamp.`,
    );
  }
  return warnings;
}

function spreadWarnings(sample: Sample, spread: PreviewRegion[], regions: number): string[] {
  const rows = sum(spread, (region) => region.rows);
  if (rows < MIN_SPREAD_ROWS) return [];
  if (regions === 1) {
    return [
      'All rows would land in one region, since the table has no other. Split it before a large import.',
    ];
  }
  const share = spread[0]!.rows / rows;
  // Of two regions, one always gets the larger half.
  if (share <= Math.max(0.5, 1.5 / regions)) return [];
  const doubt =
    sample.places < FEW_PLACES && !sample.isWhole
      ? ` The sample is from only ${count(sample.places, 'place')}, where sorted input looks the same.`
      : '';
  return [
    `${Math.round(100 * share)}% of the sampled rows would land in one region of ${regions}, which starts at "${spread[0]!.startKey}". Start the row key with a hash, or split that region.${doubt}`,
  ];
}
