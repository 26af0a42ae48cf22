import { expect, test } from 'vitest';
import { Budget } from '../../../../lib/records/binary/budget';

const PAGE_BYTES = 250 * 1024 * 1024;

test("a column's next page takes the place of its last, and all columns share one limit", () => {
  const [budget, columns] = [new Budget(), [{}, {}, {}, {}]];
  for (const column of [...columns, ...columns]) budget.hold(column, PAGE_BYTES);
  expect(() => budget.hold({}, PAGE_BYTES)).toThrow('pages and dictionaries of its columns claim');
});
