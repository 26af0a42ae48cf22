// Chooses how the records of one file become cells.
import type { Dictionary } from '../../lib/cells/fragment';
import { planCells, type CellPlan } from '../../lib/mapping/cell-plan';
import { parseCellRules } from '../../lib/mapping/cell-rules';
import { ColumnEncoder } from '../../lib/mapping/column-encoder';
import { familyOf, isCellColumn } from '../../lib/mapping/columns';
import type { RecordEncoder } from '../../lib/mapping/encoder';
import type { Mapper } from '../../lib/mapping/mapper';
import { MapperEncoder } from '../../lib/mapping/mapper-encoder';
import { partitionOf } from '../../lib/mapping/partition';
import { PlanEncoder } from '../../lib/mapping/plan-encoder';
import type { FileReader } from '../../lib/records';
import { TYPES, type Field } from '../../lib/values/types';
import type { ImportFile, ImportRules, Layout } from '../journal';

export interface ChosenEncoder {
  encoder: RecordEncoder;
  /** The indexes of the only fields that it reads, if not all. */
  wanted?: number[];
}

export async function chooseEncoder(
  rules: ImportRules,
  file: ImportFile,
  reader: FileReader,
  { dictionary, mapper }: { dictionary: Dictionary; mapper?: Mapper },
): Promise<ChosenEncoder> {
  const { skipEmpty, cellOptions = {} } = rules;
  const layout = rules.layouts[file.layout]!;
  const { columns, names, minFields } = layout;
  const isPlain = layout.separator !== undefined && !layout.syntax;
  const typed = await reader.fields?.();
  if (mapper) {
    const families = rules.formats?.map(([family]) => family);
    return {
      encoder: new MapperEncoder(mapper, {
        file: file.name,
        names,
        fields: typed,
        isPlain,
        families,
        skipEmpty,
      }),
    };
  }
  if (columns && isPlain)
    return { encoder: new ColumnEncoder(columns, dictionary, skipEmpty, minFields) };
  const fields = fieldsOf(layout, typed);
  const plan = planOf(rules, layout, fields, file.name);
  const options = { skipEmpty, onNull: cellOptions.onNull, fieldCount: fields.length, minFields };
  return { encoder: new PlanEncoder(plan, dictionary, options), wanted: plan.used };
}

export function fieldCountOf({ columns, names, fieldCount }: Layout): number | undefined {
  return (columns ?? names)?.length ?? fieldCount;
}

/** @param typed absent for text */
export function fieldsOf(layout: Layout, typed: Field[] | undefined): Field[] {
  return Array.from({ length: fieldCountOf(layout) ?? typed?.length ?? 0 }, (_, i) => ({
    name: layout.names?.[i] ?? '',
    type: layout.isOpen ? TYPES.json : (typed?.[i]?.type ?? TYPES.string),
  }));
}

export function planOf(
  { cellOptions = {} }: Pick<ImportRules, 'cellOptions'>,
  { columns, isOpen }: Layout,
  fields: Field[],
  file: string,
): CellPlan {
  return planCells(cellOptions, parseCellRules(cellOptions), {
    fields,
    columns,
    isOpen,
    partition: partitionOf(file),
  });
}

/** The columns that are known before any record is read, each as `family:qualifier`. */
export function fixedColumnsOf({ layouts }: ImportRules): string[] {
  return layouts.flatMap(({ columns = [], cells = [] }) => [
    ...columns.filter(isCellColumn),
    ...cells,
  ]);
}

/** Those that the options name. A mapper may use any. */
export function familiesOf({
  columns,
  family,
  cell = [],
}: {
  columns?: string[];
  family?: string;
  cell?: string[];
}): string[] {
  const inCells = parseCellRules({ cell }).cells.map((rule) => rule.family);
  return [
    ...new Set(
      [...(columns ?? []).filter(isCellColumn).map(familyOf), family ?? [], inCells].flat(),
    ),
  ];
}
