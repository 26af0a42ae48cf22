// A format takes a reader and an entry in the table, and nothing else. This one is binary, has its
// names and groups of rows in a footer, and counts its positions in rows.
import { expect, test, vi } from 'vitest';
import { openInput } from '../../../activities/import/input-file';
import type { FormatReader } from '../../../lib/records';
import { TYPES } from '../../../lib/values/types';
import { hbaseImport } from '../../../workflows';
import { Trial } from '../../model/trial';

vi.mock('@temporalio/workflow', async (original) => ({
  ...(await original()),
  ...(await import('../../model/temporal')).workflowApi,
}));
vi.mock('../../../lib/records/formats', async (original) => {
  const { FORMATS, FORMAT_NAMES, ...rest } = await original();
  const recognises = (_, firstBytes) => firstBytes.subarray(0, MAGIC.length).equals(MAGIC);
  return {
    ...rest,
    FORMATS: { ...FORMATS, toy: { recognises, load: () => loadToy() } },
    FORMAT_NAMES: [...FORMAT_NAMES, 'toy'],
  };
});

const MAGIC = Buffer.from('TOY\0');
const GROUP_ROWS = 10;

/** Each field follows a byte with its length. */
const encodeRow = (fields: (string | Buffer)[]) =>
  Buffer.concat(fields.flatMap((field) => [Buffer.of(field.length), Buffer.from(field)]));

function writeToy(names: string[], rows: string[][]): Buffer {
  let bytes = MAGIC;
  const groups = [];
  for (let first = 0; first < rows.length; first += GROUP_ROWS) {
    const group = Buffer.concat(rows.slice(first, first + GROUP_ROWS).map(encodeRow));
    groups.push({ at: bytes.length, length: group.length, first });
    bytes = Buffer.concat([bytes, group]);
  }
  const footer = JSON.stringify({ names, groups });
  return Buffer.concat([bytes, Buffer.from(footer), Buffer.of(footer.length >> 8, footer.length)]);
}

async function read(file, offset: number, length: number): Promise<Buffer> {
  const chunks = [];
  for await (const chunk of file.stream(offset, length)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

async function readFooter(file) {
  const length = (await read(file, file.sizeBytes - 2, 2)).readUInt16BE();
  return JSON.parse(String(await read(file, file.sizeBytes - 2 - length, length)));
}

class ToyGroup {
  readonly record = this;
  fields: Buffer[] = [];
  line = 0;

  constructor(
    private rest: Buffer,
    readonly fieldCount: number,
    public nextLine: number,
  ) {}

  next() {
    if (this.rest.length === 0) return false;
    this.fields = Array.from({ length: this.fieldCount }, () => {
      const field = this.rest.subarray(1, 1 + this.rest[0]);
      this.rest = this.rest.subarray(1 + field.length);
      return field;
    });
    this.line = this.nextLine++;
    return true;
  }

  value = (index) => this.fields[index].toString('latin1');
  raw = () => encodeRow(this.fields);
}

const toy: FormatReader = {
  async readHead(file) {
    const { names } = await readFooter(file);
    return {
      layout: { format: 'toy', names, width: 2 },
      framing: { preambleBytes: 0, preambleLines: 0 },
      fields: names.map((name) => ({ name, type: TYPES.string })),
    };
  },
  open: (file) => ({
    divide: async () => (await readFooter(file)).groups.slice(1).map(({ at }) => at),
    async openSlice({ from, to = Infinity }) {
      const groups = (await readFooter(file)).groups.filter(({ at }) => at >= from && at < to);
      return {
        start: groups[0].first,
        lines: 0,
        get end() {
          return this.start + this.lines;
        },
        async *batches() {
          for (const { at, length } of groups) {
            const group = new ToyGroup(await read(file, at, length), file.layout.width, this.lines);
            yield group;
            this.lines = group.nextLine;
          }
        },
        describeRecord: () => 'a row',
      };
    },
    describeRejects: async () => ({ name: 'rows', preamble: MAGIC, afterRecord: Buffer.alloc(0) }),
  }),
};
const loadToy = vi.fn(async () => toy);

/** Imports the files on the model of a cluster. */
async function importFiles(files: Record<string, string | Buffer>, options = {}) {
  let result;
  const trial = new Trial({
    async write(hdfs) {
      for (const [name, contents] of Object.entries(files)) {
        hdfs.writeFile(`/user/loader/in/${name}`, Buffer.from(contents), 0o644);
      }
    },
    async run() {
      const byName = { header: true, rowKey: 'id', family: 'a', failWhenStuck: true };
      const input = { inputs: ['/user/loader/in'], table: 't', ...byName, ...options };
      const latest = await hbaseImport(input);
      result ??= latest;
      return latest;
    },
  });
  await trial.run();
  const served = await trial.model.hbase.servedCells();
  const cells = served.map(({ row, qualifier, value }) => `${row}/${qualifier}=${value}`);
  return { trial, imported: result.imported, cells: cells.sort() };
}

test('a reader is not loaded for files of other formats', async () => {
  loadToy.mockClear();
  expect((await importFiles({ 'a.csv': 'id,x\nk,1\n' })).cells).toEqual(['k/x=1']);
  expect(loadToy).not.toHaveBeenCalled();
});

test('a new format is recognised, sliced and mapped beside text, and keeps its bad rows', async () => {
  const rows = Array.from({ length: 40 }, (_, i) => [`a "value",\twith\n${i}`, `k${(i * 7) % 40}`]);
  const bad = ['no key', ''];
  const { trial, imported, cells } = await importFiles(
    { '000000_0': writeToy(['x', 'id'], rows.toSpliced(24, 0, bad)), 'b.csv': 'id,x\ntext,1\n' },
    { maxBadRows: 1 },
  );
  expect(cells).toEqual([...rows.map(([x, id]) => `${id}/x=${x}`), 'text/x=1'].sort());
  // Five groups and the text, and none of them twice.
  expect(trial.calls.filter((call) => call === 'sortRows')).toHaveLength(6);
  const rejects = (name) => trial.model.hdfs.readFile(`${imported.rejects[0]}/${name}`);
  expect(rejects('00000-rows')).toEqual(Buffer.concat([MAGIC, encodeRow(bad)]));
  expect(String(rejects('_reasons.tsv'))).toContain('000000_0\t25\tits row key is empty');
});

test('its names are checked against the options, though its reader does not', async () => {
  const files = { in: writeToy(['x', 'key'], [['1', 'k']]) };
  const error = await importFiles(files, { format: 'toy' }).catch((error) => error);
  expect(`${error.message} ${error.cause?.message}`).toContain('no column "id", only "x", "key"');
});

test('a worker without the reader leaves the task to one that has it', async () => {
  const opening = openInput({}, [{ format: 'later' }], { name: '/in', layout: 0 });
  await expect(opening).rejects.toMatchObject({ code: 'NewerJournal', retryable: true });
});
