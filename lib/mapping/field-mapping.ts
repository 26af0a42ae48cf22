import type { FieldNeeds } from '../records';
import { shorten } from '../text';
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

/** An import's options of the same names. With a mapper there are none. */
interface MappingOptions {
  columns?: string;
  rowKey?: string;
  family?: string;
  ignore?: string[];
  minFields?: number;
}

/** Matches the fields of a file with the options. */
export class FieldMapping implements FieldNeeds {
  private readonly listed: string[] | undefined;

  constructor(private readonly options: MappingOptions) {
    this.listed = options.columns === undefined ? undefined : parseColumns(options.columns);
  }

  get isByPosition(): boolean {
    return this.listed !== undefined;
  }

  /** What each field means. `undefined` with a mapper. */
  columnsOf(names: string[] | undefined): string[] | undefined {
    const { rowKey, family, ignore } = this.options;
    return names && rowKey && family ? columnsByName(names, rowKey, family, ignore) : this.listed;
  }

  /** How many fields a row needs, if not all. */
  minFieldsOf(columns: string[] | undefined): number | undefined {
    const { minFields } = this.options;
    return columns && minFields && fieldsNeeded(columns, minFields);
  }

  problemIn(fieldCount: number, names: string[] | undefined): string | undefined {
    const { listed } = this;
    if (!listed) return names && this.problemInNames(names);
    return problemInCount(fieldCount, listed.length, names ? undefined : this.minFieldsOf(listed));
  }

  looksLikeHeader(values: string[]): boolean {
    const isNamed = (column: string, i: number): boolean =>
      !isCellColumn(column) || isSameName(qualifierOf(column) || column, values[i] ?? '');
    return this.listed?.every(isNamed) ?? false;
  }

  private problemInNames(names: string[]): string | undefined {
    const { rowKey, ignore = [] } = this.options;
    const lacking = [rowKey ?? [], ignore].flat().find((name) => indexOfName(names, name) < 0);
    const all = names.map((name) => JSON.stringify(name)).join(', ');
    if (lacking) return `the header has no column "${lacking}", only ${shorten(all, 300)}`;
    const seen = new Set<string>();
    const twice = names.find((name) => name && seen.size === seen.add(name).size);
    if (twice) return `the header has "${twice}" twice, which only --columns can tell apart`;
    const columns = this.columnsOf(names);
    const problem = columns && problemInColumns(columns);
    return problem && `by the header, ${problem}`;
  }
}
