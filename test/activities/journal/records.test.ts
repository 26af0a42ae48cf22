// The checks of stored records, against what the releases have really written.
import { posix } from 'node:path';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Journal } from '../../../activities/journal';
import { ImportRules, StoredRunIndex } from '../../../activities/journal/import-records';
import { decodeLine, encodeLine } from '../../../activities/journal/record-store';
import { ClaimRecord, InputsRecord } from '../../../activities/journal/records';
import { CURRENT_VERSION } from '../../../activities/journal/versions';
import { Pins } from '../../upgrade/pins';

const ENTRIES = Pins.all().flatMap((pins) =>
  pins.list('jobs').flatMap((name) => pins.json('jobs', name).entries),
);
const RECORDS = ENTRIES.filter(({ path }) => /\.jsonl?$/.test(path));
const SLOTS = {
  'import.json': 'plan',
  'inputs.json': 'inputs',
  'claim.json': 'claim',
  'receipt.json': 'receipt',
};

const linesOf = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
const textOf = (lines: unknown[]) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');
const pinned = (ending: string) => RECORDS.find(({ path }) => path.endsWith(ending));

/** A journal whose only file is this one, and the log within it that the file belongs to. */
function journalWith(path: string, text: string) {
  const bytes = Buffer.from(text);
  const hdfs = {
    readFile: async () => bytes,
    read: async (_path, offset, length) => bytes.subarray(offset, offset + length),
  };
  const journal = new Journal(hdfs, /^.*\/\d{6}(?=\/)/.exec(path)[0], new AbortController().signal);
  return { journal, log: posix.dirname(path) === journal.dir ? journal : journal.importLog };
}

/** Each line of a file, read as the steps read it. */
async function read(path: string, text: string): Promise<unknown[]> {
  const { journal, log } = journalWith(path, text);
  const name = posix.basename(path);
  if (name in SLOTS) return [await journal[SLOTS[name]].require()];
  if (name === 'rules.json') return [await log.rules.require()];
  const [round, index] = name.match(/\d+/g).map(Number);
  if (name.endsWith('.outcome.json')) return [await log.outcome({ round, index }).require()];
  if (name.endsWith('.staging.json')) return [await journal.staging({ round, index }).require()];
  const { head, refs } = await log.readRound(round);
  return [head, ...(await Promise.all(refs.map((ref) => log.readTask(ref))))];
}

/** Every value within a record: its place as an error names it, its parent and its key. */
function fieldsOf(parent, above = '') {
  return Object.entries(parent).flatMap(([key, value]) => {
    const name = Array.isArray(parent) ? `${above}[${key}]` : `${above}${above && '.'}${key}`;
    const within = value && typeof value === 'object' ? fieldsOf(value, name) : [];
    return [{ name, parent, key }, ...within];
  });
}

test('every pinned record is read exactly as it was stored', async () => {
  expect(RECORDS.length).toBeGreaterThan(150);
  for (const { path, text } of RECORDS) {
    const lines = await read(path, text);
    expect(textOf(lines), path).toBe(text.replace(/^\{"version":\d+,?/gm, '{'));
  }
});

test('the index of every pinned run passes', () => {
  const runs = ENTRIES.filter(({ path }) => path.includes('/import/runs/'));

  expect(runs.length).toBeGreaterThan(0);
  for (const { path, gzip } of runs) {
    const bytes = gunzipSync(Buffer.from(gzip, 'base64'));
    const start = bytes.lastIndexOf('{"version"');
    expect(decodeLine(StoredRunIndex, path, bytes.subarray(start)).sizeBytes).toBe(start);
  }
});

describe('a damaged record', () => {
  const place = fc.record({ entry: fc.constantFrom(...RECORDS), line: fc.nat(), field: fc.nat() });
  const RUNS = { seed: 20_261_229, numRuns: 500 };

  /** Reads a record in which one field has been changed. */
  async function readChanged({ entry: { path, text }, line, field }, change) {
    const lines = linesOf(text);
    const fields = fieldsOf(lines[line % lines.length]);
    const { name, parent, key } = fields[field % fields.length];
    change(parent, key);
    const where = path.endsWith('.jsonl') ? `${path}, line ${(line % lines.length) + 1}` : path;
    return {
      name,
      where,
      error: await read(path, textOf(lines)).then(
        () => undefined,
        (error) => error,
      ),
    };
  }

  test('is refused by file and field if any value has another type', () =>
    fc.assert(
      fc.asyncProperty(place, fc.constantFrom('text', 7, true, [[]]), async (at, value) => {
        const { name, where, error } = await readChanged(at, (parent, key) => {
          fc.pre(typeof parent[key] !== typeof value);
          parent[key] = value;
        });

        expect(error, name).toMatchObject({
          code: 'CorruptJournal',
          subject: where,
          reason: expect.stringContaining(`the field ${name} of this journal record is wrong`),
          remedy: expect.stringContaining('snapshot'),
        });
      }),
      RUNS,
    ));

  test('is refused by file and field if it lacks a field that is always there', () =>
    fc.assert(
      fc.asyncProperty(place, async (at) => {
        const { name, where, error } = await readChanged(at, (parent, key) => {
          fc.pre(
            /^(version|kind|outcome|table|path|family|sizeBytes|\w+Row|inputs|tasks)$/.test(key),
          );
          delete parent[key];
        });

        expect(error, name).toMatchObject({
          code: 'CorruptJournal',
          subject: where,
          reason: `the field ${name} of this journal record is missing`,
        });
      }),
      RUNS,
    ));

  test('is refused wherever it is cut short', () =>
    fc.assert(
      fc.asyncProperty(place, async ({ entry: { path, text }, field }) => {
        await expect(read(path, text.slice(0, field % (text.length - 1)))).rejects.toMatchObject({
          code: 'CorruptJournal',
          subject: expect.stringContaining(path),
        });
      }),
      RUNS,
    ));

  test.each([
    ['is no object', 'claim.json', () => 'null', /not a JSON object/],
    ['has format 0', 'claim.json', (text) => text.replace(':1,', ':0,'), /field version/],
    [
      'has a row that is not hex',
      'inputs.json',
      (text) => text.replace('Row":"', 'Row":"x'),
      /inputs\[0\]\.firstRow/,
    ],
    [
      'lacks its last task',
      'round-1.jsonl',
      (text) => textOf(linesOf(text).slice(0, -1)),
      /cut short/,
    ],
    [
      'has a task too many',
      'round-1.jsonl',
      (text) => text + textOf(linesOf(text).slice(-1)),
      /more tasks/,
    ],
  ])('is refused if it %s', async (_, name, change, reason) => {
    const { path, text } = pinned(name);

    await expect(read(path, change(text))).rejects.toMatchObject({
      code: 'CorruptJournal',
      reason: expect.stringMatching(reason),
    });
  });

  test('is refused if a task changes after its round was read', async () => {
    const { path, text } = pinned('round-1.jsonl');
    const { refs } = await journalWith(path, text).log.readRound(1);
    const { log } = journalWith(path, text.replace(/(\n\{"version":1,)"kind"/, '$1"kine"'));

    await expect(log.readTask(refs[0])).rejects.toThrow(/line 2: the field kind .* is missing/);
  });
});

test('a record of very many files is checked to its end', async () => {
  const { path, text } = pinned('inputs.json');
  const [{ version, ...record }] = linesOf(text);
  const [input] = record.inputs;
  const readWith = (inputs) => read(path, textOf([{ version, ...record, inputs }]));
  const many = Array(30_000).fill(input);

  expect((await readWith(many))[0].inputs).toHaveLength(many.length);
  await expect(readWith([...many, { ...input, cells: null }])).rejects.toThrow(
    /inputs\[30000\]\.cells/,
  );
});

test('a newer record asks for an upgrade, whatever its fields are', async () => {
  const text = textOf([{ version: CURRENT_VERSION + 1 }]);

  await expect(read(pinned('inputs.json').path, text)).rejects.toMatchObject({
    code: 'NewerJournal',
    retryable: true,
  });
});

describe('what is seldom written passes unchanged', () => {
  const [inputs] = linesOf(pinned('inputs.json').text);
  const [rules] = linesOf(pinned('rules.json').text);
  const failure = { code: 'OfALaterRelease', subject: 's', reason: 'r' };
  const made = { ...inputs.inputs[0], identity: undefined };

  test.each([
    ['an unknown error code', ClaimRecord, { problems: ['r'], failure }],
    ['a file system without fileIds', ClaimRecord, { problems: [], fileIds: [undefined] }],
    [
      "an import's HFile without a fileId",
      InputsRecord,
      { ...inputs, inputs: [{ ...made, at: 'x' }] },
    ],
    ["a reader's own layout", ImportRules, { ...rules, layouts: [{ format: 'x', own: [1] }] }],
  ])('%s', (_, schema, record) => {
    const stored = JSON.parse(JSON.stringify({ ...record, version: undefined }));

    expect(decodeLine(schema, 'file', encodeLine(record))).toEqual(stored);
  });

  test("but not a load's input without an identity", () => {
    const line = encodeLine({ ...inputs, inputs: [{ ...made, at: undefined }] });

    expect(() => decodeLine(InputsRecord, 'file', line)).toThrow(
      /inputs\[0\]\.identity .* missing/,
    );
  });
});
