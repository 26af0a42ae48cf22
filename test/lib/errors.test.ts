import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { BulkLoadError, hasCode } from '../../lib/errors';
import { ROOT, succeed } from '../support/command';

/** The built package is a second copy beside the source that this test imports. */
const other = createRequire(__filename)(`${ROOT}/dist/lib/errors.js`);
const ABOUT = { subject: 'table t', reason: 'it is away' };

test('an error is recognised by another copy of the package', () => {
  const theirs = new other.BulkLoadError('Unavailable', ABOUT);

  expect(other.BulkLoadError).not.toBe(BulkLoadError);
  expect(theirs instanceof BulkLoadError).toBe(true);
  expect(new BulkLoadError('NotFound', ABOUT) instanceof other.BulkLoadError).toBe(true);
  expect(hasCode(theirs, 'Unavailable') && theirs.retryable).toBe(true);
});

test('import and require recognise the same errors, from any entry point', async () => {
  const program = `
    import { createRequire } from 'node:module';
    import { BulkLoadError } from 'temporal-hbase-bulkload/client';
    const required = createRequire(import.meta.url)('temporal-hbase-bulkload/hfile');
    console.log(new required.BulkLoadError('NotFound', {}) instanceof BulkLoadError);`;

  const args = ['--input-type=module', '--eval', program];
  expect(await succeed(process.execPath, args, { cwd: ROOT })).toBe('true\n');
});

test('subclasses are told apart from each other and from their parent', () => {
  class Slow extends BulkLoadError {}
  class Slower extends Slow {}
  class Lost extends BulkLoadError {}
  const classesOf = (error) =>
    [BulkLoadError, Slow, Slower, Lost].filter((c) => error instanceof c);

  expect(classesOf(new BulkLoadError('Unavailable', ABOUT))).toEqual([BulkLoadError]);
  expect(classesOf(new other.BulkLoadError('Unavailable', ABOUT))).toEqual([BulkLoadError]);
  expect(classesOf(new Lost('Unavailable', ABOUT))).toEqual([BulkLoadError, Lost]);
  expect(classesOf(new Slower('Unavailable', ABOUT))).toEqual([BulkLoadError, Slow, Slower]);
});

test.each([
  undefined,
  null,
  'BulkLoadError',
  new Error('plain'),
  { ...new BulkLoadError('NotFound', ABOUT) },
])('%j is not one', (value) => {
  expect(value instanceof BulkLoadError).toBe(false);
});
