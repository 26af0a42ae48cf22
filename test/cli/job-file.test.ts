import { writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { readJobFile } from '../../cli/options/job-file';
import { scratchDir } from '../support/tables';

test.each([
  ['{"table": "t",}', 'it is not JSON in UTF-8'],
  [Buffer.from('{"table": "é"}', 'latin1'), 'it is not JSON in UTF-8'],
  ['[]', 'it is not an object'],
  ['null', 'it is not an object'],
  ['{"inputs": ["/in"]}', 'Run hbase-bulkload import with it'],
  [' '.repeat(2_000_001), 'it has more than 2.0 MB'],
])('job file %# is refused', async (contents, reason) => {
  const file = `${await scratchDir()}/job.json`;
  await writeFile(file, contents);

  expect(() => readJobFile(file, 'load')).toThrow(reason);
});

test('a missing job file is named', () => {
  expect(() => readJobFile('no-such.json', 'import')).toThrow(
    '--job no-such.json: it cannot be read',
  );
});
