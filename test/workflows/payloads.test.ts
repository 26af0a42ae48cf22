import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadName } from '../../contract/load-name';
import { fitListing } from '../../contract/combine-results';
import { loadSummary } from '../../contract/summaries';

test("a load's name never changes, since stored journals are found by it", () => {
  const identity = { cluster: 'c1', table: 'ns:events', source: '/data/out' };
  expect([loadName(identity), loadName({ ...identity, key: 'again' })]).toEqual([
    'load-ns_events-dbc3d496e9aecea7',
    'load-ns_events-392b2fb1cdb5bc82',
  ]);
});

test("users' text stays text in the UI's Markdown", () => {
  expect(loadSummary({ source: '/a`[x](y)\n# <b>', table: 't' })).toBe(
    'Load `` /a`[x](y)\\u000a# <b> `` into `t`',
  );
});

test("any source fits within Temporal's limit for a summary", () => {
  const text = fc.string({ unit: 'binary', minLength: 1, maxLength: 600, size: 'max' });
  fc.assert(
    fc.property(text, text, (source, table) => {
      expect(Buffer.byteLength(JSON.stringify(loadSummary({ source, table })))).toBeLessThan(400);
    }),
    { seed: 1 },
  );
});

test('a result lists what fits in a payload, with the files that need explaining first', () => {
  const loaded = Array.from({ length: 100_000 }, (_, i) => ({
    path: `日本/${i}`,
    outcome: 'loaded',
    sizeBytes: i,
  }));
  const skipped = { path: '_SUCCESS', outcome: 'skipped', sizeBytes: 0 };

  const { files, filesOmitted } = fitListing([...loaded, skipped]);

  expect([files[0], files.length + filesOmitted]).toEqual([skipped, 100_001]);
  expect(Buffer.byteLength(JSON.stringify(files))).toBeLessThan(512 * 1024);
});
