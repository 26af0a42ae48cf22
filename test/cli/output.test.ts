import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { renderProgress } from '../../cli/output/render';
import type { BulkLoadProgress } from '../../client';
import { runCommand } from '../support/command';
import { scratchDir } from '../support/tables';

test('a home that cannot be created is one line, which names the variable', async () => {
  const file = path.join(await scratchDir(), 'file');
  await writeFile(file, '');

  const { code, stderr } = await runCommand(['status'], { env: { HBASE_BULKLOAD_HOME: file } });

  expect(code).toBe(1);
  expect(stderr).toMatch(/^Error: .*cannot be created.*Set HBASE_BULKLOAD_HOME.*\n$/);
});

test('pieces that outweigh their input are not shown as a part of it', () => {
  const progress = { state: 'running', phase: 'loading', round: 2, loadedFiles: 40 };
  const bytes = { loadedBytes: 24.5e6, sizeBytes: 24.4e6 };

  expect(renderProgress({ ...progress, ...bytes } as BulkLoadProgress)).toBe(
    'loading, round 2: 40 files in the table (24.5 MB)',
  );
});
