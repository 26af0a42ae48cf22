// Reads a field's rows from the pages of its leaves.
import { isNested, type Field, type Value } from '../../values/types';
import type { Budget } from '../binary/budget';
import { listOf, valuesOf } from '../binary/column';
import { damaged } from '../binary/damage';
import type { ColumnReader } from '../binary/row-groups';
import type { Pages } from './pages';
import type { Entries, Shape } from './schema';

/** How many entries of a nested leaf are decoded at once. */
const STEP_ENTRIES = 512;

/** @param leaves in the order of the shape's */
export function columnReader(shape: Field & Shape, leaves: Pages[], budget: Budget): ColumnReader {
  const mismatch = (): never => damaged(`column ${shape.name} does not match its rows`);
  if (!isNested(shape.type)) {
    const [pages] = leaves as [Pages];
    return {
      reach: () => pages.reach(),
      read(rows) {
        budget.add(rows);
        return pages.take(rows).values;
      },
      finish: () => pages.isAtEnd || mismatch(),
    };
  }
  const nested = leaves.map((pages) => new NestedLeaf(pages, budget));
  return {
    async read(rows) {
      const entries: Entries[] = [];
      for (const leaf of nested) entries[leaf.pages.leaf.index] = await leaf.read(rows);
      const values = listOf(rows, shape.assembler(entries));
      return entries.every(({ at, values }) => at === values.length) ? values : mismatch();
    },
    finish: () => nested.every((leaf) => leaf.isAtEnd) || mismatch(),
  };
}

/** A row has any number of entries here, and may go on in the next page. */
class NestedLeaf {
  private values: Value[] = [];
  private definitions: ArrayLike<number> = [];
  private repetitions: ArrayLike<number> = [];
  private at = 0;

  constructor(
    readonly pages: Pages,
    private readonly budget: Budget,
  ) {}

  get isAtEnd(): boolean {
    return this.at === this.values.length && this.pages.isAtEnd;
  }

  async read(rows: number): Promise<Entries> {
    const entries: Entries = { values: [], definitions: [], repetitions: [], at: 0 };
    let left = rows;
    while (left > 0 || !this.isAtEnd) {
      if (this.at === this.values.length) await this.decodeMore();
      left = this.moveInto(entries, left);
      if (this.at < this.values.length) break;
    }
    return entries;
  }

  private async decodeMore(): Promise<void> {
    const count = Math.min(STEP_ENTRIES, await this.pages.reach());
    const { values, definitions } = this.pages.take(count);
    this.values = valuesOf(values);
    this.definitions = definitions;
    this.repetitions = this.pages.takeRepetitions(count);
    this.at = 0;
  }

  /** Stops before the row after so many. Returns how many are still to be begun. */
  private moveInto(to: Entries, rows: number): number {
    const { values, definitions, repetitions } = this;
    let [left, { at }, sizeBytes] = [rows, this, 0];
    for (; at < values.length; at++) {
      if (repetitions[at] === 0) {
        if (left === 0) break;
        left--;
      }
      const value = values[at]!;
      if (typeof value === 'string') sizeBytes += value.length;
      to.values.push(value);
      to.definitions.push(definitions[at]!);
      to.repetitions.push(repetitions[at]!);
    }
    // An entry takes room for its levels, and again in each list or struct around it.
    this.budget.add((at - this.at) * (1 + this.pages.leaf.depth), sizeBytes);
    this.at = at;
    return left;
  }
}
