import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS, DEFAULT_STUCK_MINUTES } from '../../contract/limits';
import { parseImportInput } from '../../contract/parse-import-input';
import { parseInput } from '../../contract/parse-input';
import { ROOT } from '../support/command';
import { faultsBy } from '../support/schemas';

const DIR = path.join(ROOT, 'schemas');
const committed = Object.fromEntries(
  readdirSync(DIR).map((name) => [name, JSON.parse(readFileSync(path.join(DIR, name), 'utf8'))]),
);

const LOAD = { source: '/out', table: 't' };
const IMPORT = { inputs: ['/in'], table: 't', columns: 'HBASE_ROW_KEY,d:a' };
const KINDS = [
  ['bulk-load-input.json', parseInput, LOAD],
  ['import-input.json', parseImportInput, IMPORT],
] as const;

test('schemas/ and docs/reference.md are what `npm run generate` writes', async () => {
  const files = await createRequire(__filename)(`${ROOT}/scripts/generate.js`).generate();
  const names = [...Object.keys(committed).map((name) => `schemas/${name}`), 'docs/reference.md'];

  expect(
    Object.fromEntries(names.map((name) => [name, readFileSync(path.join(ROOT, name), 'utf8')])),
  ).toEqual(files);
});

test('the documented defaults are those that the workflow applies', () => {
  const defaults = { ...DEFAULT_LIMITS, stuckAfterMinutes: DEFAULT_STUCK_MINUTES };

  for (const [name, value] of Object.entries(defaults)) {
    expect(committed['bulk-load-input.json'].properties[name].default, name).toBe(value);
  }
});

test('every field has a description', () => {
  const undescribed = (node): string[] =>
    Object.entries<{ description?: string }>(
      node.items?.properties ?? node.properties ?? {},
    ).flatMap(([name, field]) => [...(field.description ? [] : [name]), ...undescribed(field)]);

  expect(Object.values(committed).flatMap(undescribed)).toEqual([]);
});

test.each(KINDS)('by %s and by the worker, null leaves a field out', (name, parse, least) => {
  const nulls = Object.keys(committed[name].properties).map((field) => [field, null]);
  const input = { ...Object.fromEntries(nulls), ...least };

  expect(faultsBy(name, input)).toEqual([]);
  expect(parse(input)).toStrictEqual(least);
});

test.each(KINDS)('%s and the worker refuse the same values, by name', (name, parse, least) => {
  for (const field of Object.keys(committed[name].properties)) {
    // The empty text can stand for NULL.
    for (const value of [{}, [7], -1, ...(field === 'null' ? [] : [''])]) {
      const input = { ...least, [field]: value };
      expect(faultsBy(name, input).join()).toContain(`/${field}`);
      expect(() => parse(input)).toThrow(new RegExp(`^the load's input: ${field}[.:]`));
    }
  }
});

test.each([
  [{ table: 't' }, 'source is missing'],
  [{ ...LOAD, table: null }, 'table is missing'],
  [{ ...LOAD, keep_source: true }, '"keep_source" is not a field, but keepSource is'],
  [
    { ...LOAD, verify: 'true', colour: 1 },
    /verify: .*expected boolean.*; "colour" is not a field\./,
  ],
  [JSON.stringify(LOAD), 'is not a JSON object'],
  [[LOAD], 'is not a JSON object'],
  [null, 'null is not a JSON object'],
])('%j is refused', (input, message) => {
  expect(faultsBy('bulk-load-input.json', input)).not.toEqual([]);
  expect(() => parseInput(input)).toThrow(message);
});
