import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { expect, test } from 'vitest';
import { parseImportInput } from '../../../contract/parse-import-input';
import { FUNCTIONS } from '../../../lib/mapping/expressions/compile';
import { ROOT } from '../../support/command';
import { mapFile } from './harness';

const manual = readFileSync(path.join(ROOT, 'docs', 'expressions.md'), 'utf8');
const recipes = manual.split('\n## Recipes\n')[1].split('\n### ').slice(1);

const blocksIn = (text: string, language: string) =>
  [...text.matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, body]) => body);

/** A shell splits the command, so that its quoting is tested too. */
function inputOf(command: string) {
  const script = command.replace('hbase-bulkload import', "printf '%s\\0'");
  const args = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).split('\0').slice(0, -1);
  const texts = ['row', 'family', 'null', 'cell-time', 'delete-when', 'on-null'];
  const options = {
    ...Object.fromEntries(texts.map((name) => [name, { type: 'string' }])),
    cell: { type: 'string', multiple: true },
    ignore: { type: 'string', multiple: true },
    header: { type: 'boolean' },
    'dry-run': { type: 'boolean' },
  } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const named = Object.entries(values).map(([flag, value]) => [
    flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
    value,
  ]);
  const [file, table] = positionals;
  return parseImportInput({ inputs: [`/${file}`], table, ...Object.fromEntries(named) });
}

test.each(recipes.map((recipe) => [recipe.split('\n')[0], recipe]))(
  'the recipe "%s" gives the cells that it shows',
  async (_, recipe) => {
    const [contents] = blocksIn(recipe, 'csv');
    const shown = blocksIn(recipe, 'text').map((text) => ({
      cells: text.trim().split('\n'),
      bad: [],
    }));
    const made = [];
    for (const input of blocksIn(recipe, 'sh').map(inputOf)) {
      made.push(await mapFile(contents, input, input.inputs[0]));
    }

    expect(made).not.toEqual([]);
    expect(made).toEqual(shown);
  },
);

test('the first example maps a partition', async () => {
  const input = inputOf(blocksIn(manual, 'sh')[0]);
  const record = '{"user_id":"abc","ts":1,"clicks":2}\n';
  const row = `9001|abc|\\x7F${'\\xFF'.repeat(6)}\\xFE`;

  const { cells } = await mapFile(record, input, `${input.inputs[0]}/part-0.jsonl`);

  expect(cells).toEqual(
    [`clicks=${'\\x00'.repeat(7)}\\x02`, 'day=2030-01-31', 'ts=1', 'user_id=abc'].map(
      (cell) => `${row} d:${cell}`,
    ),
  );
});

test('every function is in the table', () => {
  const table = manual.slice(
    manual.indexOf('\n## Functions\n'),
    manual.indexOf('\n### Differences'),
  );
  const names = [...FUNCTIONS.keys()].filter((name) => !/^(\W+|and|or|not|in|div)$/.test(name));

  expect(names.filter((name) => !new RegExp(`\`${name}[(\`]`).test(table))).toEqual([]);
});
