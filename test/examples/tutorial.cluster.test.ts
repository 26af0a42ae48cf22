import { readFile, symlink } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, succeed } from '../support/command';
import { scratchDir, useTables } from '../support/tables';

const tables = useTables();

/** The test run has built the command, and its sandbox is shared. */
const DONE_BY_THE_RUN = /npm run build|sandbox (up|down)/;

/** The page's fenced blocks in one language. */
function blocksOf(page: string, language: string): string[] {
  return [...page.matchAll(/^```(\w+)\n([^]*?)^```$/gm)]
    .filter(([, name]) => name === language)
    .map(([, , body]) => body);
}

/** On the page, an ellipsis stands for a part of a line that differs from run to run. */
function patternOf(shown: string): RegExp {
  const literal = shown.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return new RegExp(`^${literal.replaceAll('…', '.+')}$`);
}

test("the tutorial's commands print what the page shows", async () => {
  const { table } = tables.name();
  const text = await readFile(path.join(ROOT, 'docs', 'tutorial.md'), 'utf8');
  // A sandbox that is reused still has the table of the last run.
  const page = text.replaceAll('people', table);
  const commands = blocksOf(page, 'sh').filter((block) => !DONE_BY_THE_RUN.test(block));
  const shown = blocksOf(page, 'text');
  const clone = await scratchDir();
  for (const dir of ['dist', 'docs', 'sandbox']) {
    await symlink(path.join(ROOT, dir), path.join(clone, dir));
  }
  const env = { ...tables.sandbox.env, HBASE_BULKLOAD_HOME: path.join(clone, 'state') };

  const printed = await succeed('bash', ['-euc', commands.join('')], { cwd: clone, env });

  expect(shown.at(-1)).toContain('d:name=Ann');
  expect(printed).toMatch(patternOf(shown.join('')));
});
