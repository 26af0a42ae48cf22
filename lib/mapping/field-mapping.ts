import type { FieldNeeds } from '../records';
import { count, shorten } from '../text';
import { nodesOf, type CellOptions, type CellRules } from './cell-rules';
import {
  columnsByName,
  fieldsNeeded,
  indexOfName,
  isCellColumn,
  isSameName,
  parseColumns,
  problemInColumns,
  qualifierOf,
} from './columns';
import { problemInCount } from './encoder';
import { noSuchField, type Partition } from './expressions/compile';

/** An import's options of the same names. */
interface MappingOptions extends CellOptions {
  columns?: string;
  fields?: string;
  rowKey?: string;
  minFields?: number;
}

export function parseFieldNames(list: string): string[] {
  return list.split(',').map((name) => name.trim());
}

/** Matches the fields of a file with the options. */
export class FieldMapping implements FieldNeeds {
  readonly names: string[] | undefined;
  /** They take the place of the file's own. */
  readonly givenNames: string[] | undefined;
  private readonly listed: string[] | undefined;
  private readonly lastPosition: number;

  constructor(
    private readonly options: MappingOptions,
    rules?: CellRules,
    private readonly partition: Partition = new Map(),
  ) {
    const { columns, fields, rowKey, row, ignore = [] } = options;
    this.listed = columns === undefined ? undefined : parseColumns(columns);
    this.givenNames = fields === undefined ? undefined : parseFieldNames(fields);
    const nodes = rules ? nodesOf(rules) : [];
    const inExpressions = nodes.flatMap((node) => (node.kind === 'field' ? node.name : []));
    this.names =
      (rowKey ?? row) === undefined ? undefined : [rowKey ?? [], inExpressions, ignore].flat();
    this.lastPosition = nodes.reduce(
      (last, node) => Math.max(last, node.kind === 'position' ? node.position : 0),
      0,
    );
  }

  get isByPosition(): boolean {
    return this.listed !== undefined || this.lastPosition > 0;
  }

  /** How many of the first fields `--fields` or an expression takes by position. */
  get positions(): number {
    return this.givenNames?.length ?? this.lastPosition;
  }

  /** What each field means. `undefined` with expressions or a mapper. */
  columnsOf(names: string[] | undefined): string[] | undefined {
    const { rowKey, family, ignore } = this.options;
    return names && rowKey && family ? columnsByName(names, rowKey, family, ignore) : this.listed;
  }

  /** How many fields a row needs, if not all. */
  minFieldsOf(columns: string[] | undefined): number | undefined {
    const { minFields } = this.options;
    return columns && minFields ? fieldsNeeded(columns, minFields) : minFields;
  }

  problemIn(fieldCount: number, names: string[] | undefined): string | undefined {
    const { listed, givenNames, lastPosition } = this;
    const expected = (listed ?? givenNames)?.length;
    if (expected !== undefined) {
      const least = names ? expected : Math.min(expected, this.minFieldsOf(listed) ?? expected);
      return problemInCount(fieldCount, expected, least);
    }
    if (fieldCount < lastPosition)
      return `it has ${count(fieldCount, 'field')} where $${lastPosition} is asked for`;
    return names && this.problemInNames(names);
  }

  looksLikeHeader(values: string[]): boolean {
    const isNamed = (column: string, i: number): boolean =>
      !isCellColumn(column) || isSameName(qualifierOf(column) || column, values[i] ?? '');
    return (
      this.listed?.every(isNamed) ??
      this.givenNames?.every((name, i) => isSameName(name, values[i] ?? '')) ??
      false
    );
  }

  problemInNames(names: string[]): string | undefined {
    if (this.options.row !== undefined) {
      const all = [...names, ...this.partition.keys()];
      const lacking = this.names!.find((name) => indexOfName(all, name) < 0);
      if (lacking !== undefined) return noSuchField(lacking, all).message;
    } else {
      const lacking = this.names?.find((name) => indexOfName(names, name) < 0);
      const all = names.map((name) => JSON.stringify(name)).join(', ');
      if (lacking) return `the header has no column "${lacking}", only ${shorten(all, 300)}`;
    }
    const seen = new Set<string>();
    const twice = names.find((name) => name && seen.size === seen.add(name).size);
    if (twice)
      return `the header has "${twice}" twice, which only --columns or --fields can tell apart`;
    const columns = this.columnsOf(names);
    const problem = columns && problemInColumns(columns);
    return problem && `by the header, ${problem}`;
  }
}
