// The public surface of each release may grow, and may not shrink or change.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT, runCommand } from '../support/command';
import { scratchDir } from '../support/tables';
import { Pins } from './pins';
import { breakingChanges } from './schema-changes';
import { activitiesOf, commandsOf, exportsOf } from './surface';

describe.each(Pins.all())('release $release', (pins) => {
  test.each([
    ['exports', exportsOf],
    ['commands', commandsOf],
    ['activities', activitiesOf],
  ])('its %s are still there', async (kind, linesOf) => {
    const [pinned, today] = [pins.json('surface.json')[kind], await linesOf(ROOT)];

    expect(pinned.length).toBeGreaterThan(10);
    expect(pinned.filter((line) => !today.includes(line))).toEqual([]);
  });

  test.each(pins.list('schemas'))('%s still holds', async (name) => {
    const today = JSON.parse(await readFile(path.join(ROOT, 'schemas', name), 'utf8'));
    const role = name.endsWith('-input.json') ? 'input' : 'output';

    expect(breakingChanges(pins.json('schemas', name), today, role)).toEqual([]);
  });

  test("its embedded Temporal's database opens", async () => {
    const home = await scratchDir();
    await mkdir(path.join(home, 'temporal'));
    await writeFile(path.join(home, 'temporal/temporal.sqlite'), pins.bytes('temporal.sqlite.gz'));
    const status = async (...args: string[]) => {
      const env = { HBASE_BULKLOAD_HOME: home };
      return JSON.parse((await runCommand(['status', '--json', ...args], { env })).stdout);
    };
    const load = pins.json('embedded.json');

    expect(await status(load.id)).toMatchObject(load);
    expect(await status()).toMatchObject({ loads: [{ id: load.id, state: 'stuck' }] });
  });
});

test.each([
  ['input', { maximum: 9 }, { maximum: 10 }, 0],
  ['input', { maximum: 9 }, { maximum: 8 }, 1],
  ['input', {}, { minLength: 1 }, 1],
  ['input', { default: 1 }, { default: 2 }, 1],
  ['input', { enum: ['a'] }, { enum: ['a', 'b'] }, 0],
  ['input', { enum: ['a', 'b'] }, { enum: ['a'] }, 1],
  ['input', {}, { required: ['a'] }, 1],
  ['output', {}, { required: ['a'] }, 0],
  ['output', { required: ['a'] }, {}, 1],
  ['output', { properties: { a: {} } }, { properties: { b: {} } }, 1],
  ['output', { items: { type: 'string' } }, { items: { type: 'number' } }, 1],
] as const)('an %s that changes from %j to %j breaks %i times', (role, earlier, today, breaks) => {
  expect(breakingChanges(earlier, today, role)).toHaveLength(breaks);
});
