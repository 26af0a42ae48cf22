// A damaged file is read or is refused with an error of ours, in little memory. One that kept a
// reader busy for ever would run into the test's timeout.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { deflateRawSync } from 'node:zlib';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { ROOT, start } from '../../../support/command';
import { NAME, patched, useFiles, type TableSpec } from '../written';
import type { Job, Report, Subject } from './child';

const MIB = 1024 * 1024;
const [HEAP_MIB, DATA_MIB, PEAK_BYTES] = [400, 1500, 800 * MIB];
const ROWS = 30;

const table = (format: TableSpec['format'], name: string, options = {}): TableSpec => ({
  format,
  table: name,
  rows: ROWS,
  options,
  isJudged: false,
});
const PAGES = {
  row_group_size: 20,
  data_page_size: 100,
  write_batch_size: 8,
  store_schema: false,
  write_statistics: false,
};
const parquet = (name: string, options = {}) =>
  table('parquet', name, { ...PAGES, compression: 'none', ...options });
const each = (codecs: string[], format: string, make: (codec: string) => object) =>
  Object.fromEntries(codecs.map((codec) => [`${format} ${codec}`, make(codec)]));
const lines = (make: (i: number) => string) =>
  Array.from({ length: 300 }, (_, i) => make(i)).join('');
const TSV = lines((i) => `k${i}\t${Math.sin(i)}\n`);
const ENDINGS = {
  gzip: 'gz',
  bzip2: 'bz2',
  zstd: 'zst',
  deflate: 'deflate',
  snappy: 'snappy',
  lz4: 'lz4',
};

const files = useFiles({
  'parquet dictionaries': parquet('parquet_scalars'),
  'parquet plain': parquet('scalars', {
    use_dictionary: false,
    data_page_version: '2.0',
    use_deprecated_int96_timestamps: true,
  }),
  'parquet nested': parquet('nested'),
  'parquet deltas': parquet('distinct', {
    use_dictionary: false,
    column_encoding: {
      id: 'DELTA_BINARY_PACKED',
      number: 'DELTA_BINARY_PACKED',
      string: 'DELTA_BYTE_ARRAY',
      decimal: 'BYTE_STREAM_SPLIT',
    },
  }),
  ...each(['snappy', 'gzip', 'brotli', 'zstd', 'lz4'], 'parquet', (compression) =>
    parquet('distinct', { compression }),
  ),
  'orc scalars': table('orc', 'scalars', { batch_size: 20, stripe_size: 1 }),
  'orc dictionaries': table('orc', 'distinct', {
    dictionary_key_size_threshold: 1,
    file_version: '0.11',
  }),
  'orc integers': table('orc', 'integers', { compression_strategy: 'compression' }),
  'orc nested': table('orc', 'nested'),
  'orc unions': table('orc', 'unions'),
  ...each(['zlib', 'snappy', 'lz4', 'zstd'], 'orc', (compression) =>
    table('orc', 'nested', { compression }),
  ),
  'avro scalars': table('avro', 'avro_scalars', { sync_interval: 1500 }),
  'avro nested': table('avro', 'avro_nested', { sync_interval: 1500 }),
  ...each(['deflate', 'snappy', 'zstandard', 'bzip2', 'xz'], 'avro', (codec) =>
    table('avro', 'avro_strings', { codec, sync_interval: 1000 }),
  ),
  ...each(Object.keys(ENDINGS), 'text', (codec) => ({ codec, text: TSV })),
});

const subject = (
  title: string,
  contents: Buffer | string,
  name = NAME,
  options?: object,
): Subject => ({
  title,
  name,
  hex: Buffer.from(contents).toString('hex'),
  options,
});

function subjectsOf(format: string): Subject[] {
  const written = Object.entries(files).filter(([title]) => title.startsWith(format));
  if (format !== 'text') return written.map(([title, { bytes }]) => subject(title, bytes));
  const types = [
    { name: 'a', type: { kind: 'map', key: { kind: 'date' }, value: { kind: 'binary' } } },
    { name: 'b', type: { kind: 'array', element: { kind: 'decimal', precision: 9, scale: 2 } } },
    { name: 'c', type: { kind: 'struct', fields: [{ name: 't', type: { kind: 'timestamp' } }] } },
  ];
  const rejected =
    '{"a":{"2030-01-31":"AAE="},"b":[1.50,null],"c":{"t":"2030-01-31 10:00:00.5"}}\n';
  return [
    ...written.map(([title, { bytes }]) =>
      subject(title, bytes, `${NAME}.${ENDINGS[title.slice(5)]}`),
    ),
    subject(
      'lines of JSON',
      lines((i) => `{"k":${i},"v":["\\u00e9\\n",{"x":null}]}\n`),
      'in.jsonl',
    ),
    subject(
      'lines of rejects',
      JSON.stringify({ 'hbase-bulkload.fields': types }) + `\n${rejected.repeat(9)}`,
    ),
    subject(
      'lines of Hive',
      lines((i) => `k${i}\x01\\N\x01a\\\x01b\n`),
      NAME,
      { format: 'hive', escape: '\\' },
    ),
    subject(
      'lines of CSV',
      lines((i) => `k${i};;"a\\"##b"##`),
      'in.csv',
      { separator: ';;', recordSeparator: '##', escape: '\\' },
    ),
  ];
}

async function runCapped(job: Job): Promise<Report['outcomes']> {
  const dir = await mkdtemp(path.join(tmpdir(), 'fuzz-'));
  await writeFile(path.join(dir, 'job.json'), JSON.stringify(job));
  const node = [process.execPath, `--max-old-space-size=${HEAP_MIB}`, '--import', 'tsx'];
  const command = [...node, path.join(__dirname, 'child.ts'), dir];
  const capped = ['-c', `ulimit -d ${1024 * DATA_MIB} && exec "$@"`, 'sh', ...command];
  const { child, ended } = start('sh', capped, { cwd: ROOT });
  let lastCase: string;
  onTestFinished(async () => {
    child.kill('SIGKILL');
    lastCase = await readFile(path.join(dir, 'current'), 'utf8').catch(() => 'none');
    await rm(dir, { recursive: true });
  });
  onTestFailed(() => console.error(`The last case was: ${lastCase}`));
  const { code, stdout, stderr } = await ended;
  expect(code, stderr).toBe(0);
  const { outcomes, strays, slowest, peakBytes }: Report = JSON.parse(stdout);
  const refused = outcomes.filter(({ reason }) => reason).length;
  console.info(JSON.stringify({ cases: outcomes.length, refused, slowest, peakBytes }));
  expect(strays).toEqual([]);
  expect(peakBytes).toBeLessThan(PEAK_BYTES);
  return outcomes;
}

async function fuzz(formats: string[], seeds: [number, number]): Promise<void> {
  const subjects = formats.flatMap(subjectsOf);
  const outcomes = await runCapped({ subjects, seeds });
  expect(outcomes).toHaveLength(subjects.length * (seeds[1] - seeds[0]));
  // Only at the end of a line or a block can a file be cut without a trace.
  const isTraceless = ({ title, cutTo }: Report['outcomes'][number]) => {
    if (!title.startsWith('avro')) return title.startsWith('lines');
    const { bytes } = files[title];
    return bytes.subarray(0, cutTo).subarray(-16).equals(bytes.subarray(-16));
  };
  expect(outcomes.filter((one) => one.cutTo && !one.reason && !isTraceless(one))).toEqual([]);
  // The changes are small enough to get past the first checks.
  expect(outcomes.filter((one) => one.records).length).toBeGreaterThan(outcomes.length / 20);
}

const FORMATS = ['parquet', 'orc', 'avro', 'text'];

test('files that are changed or cut by the seeds below 16 read or fail clearly', () =>
  fuzz(FORMATS, [0, 16]));

for (const format of FORMATS) {
  test(`so does ${format} by the seeds below 2,000`, { tags: ['long'], timeout: 1_800_000 }, () =>
    fuzz([format], [16, 2000]),
  );
}

/** With seven bits in each byte. */
function varint(value: number): string {
  const rest = Math.floor(value / 128);
  return rest
    ? String.fromCharCode(128 + (value % 128)) + varint(rest)
    : String.fromCharCode(value);
}

const bytesOf = (text: string) => Buffer.from(text, 'latin1');
const sized = (text: string) => varint(2 * text.length) + text;

function avroFile(schema: unknown, codec: string, block: string): Buffer {
  const notes = ['avro.schema', JSON.stringify(schema), 'avro.codec', codec].map(sized).join('');
  const marker = 'm'.repeat(16);
  return bytesOf(`Obj\x01\x04${notes}\0${marker}${block}${marker}`);
}

/** Puts another number in the place of one in a page's header, and keeps the file's length. */
function withPageNumber(bytes: Buffer, before: RegExp, value: number): Buffer {
  const text = bytes.toString('latin1');
  const changed = text.replace(
    new RegExp(`^(${before.source})[\x80-\xff]*.`, 's'),
    (_, kept) => kept + varint(2 * value),
  );
  expect(changed).not.toBe(text);
  return bytesOf(changed.slice(0, 100) + changed.slice(100 + changed.length - text.length));
}

/** One stripe of one row, whose only column has this type, these streams and this encoding. */
function orcFile(
  types: string[],
  streams: [kind: number, bytes: string][],
  encoding: string,
): Buffer {
  const field = (tag: number, message: string) =>
    String.fromCharCode(8 * tag + 2) + varint(message.length) + message;
  const data = streams.map(([, bytes]) => bytes).join('');
  const stripeFooter = [
    ...streams.map(([kind, bytes]) =>
      field(1, `\x08${varint(kind)}\x10\0\x18${varint(bytes.length)}`),
    ),
    ...types.map(() => field(2, encoding)),
  ].join('');
  const stripe = `\x08\x03\x18${varint(data.length)}\x20${varint(stripeFooter.length)}\x28\x01`;
  const footer = `${field(3, stripe)}${types.map((type) => field(4, type)).join('')}\x30\x01`;
  return bytesOf(`ORC${data}${stripeFooter}${footer}\x08${varint(footer.length)}\x10\0\x04`);
}

test('a size that a file only claims is refused before it is allocated', async () => {
  const HUGE = 2 ** 31 - 1;
  const hugeLength = `\xff${varint(HUGE)}`;
  const [ORC_STRING, ORC_LIST, ORC_EMPTY] = ['\x08\x07', '\x08\x0a\x12\x01\x01', '\x08\x0c'];
  const zeros = deflateRawSync(Buffer.alloc(MIB), { finishFlush: 2 }).toString('latin1');
  const page = files['parquet snappy'].bytes;
  const cases: Record<string, [Buffer, RegExp]> = {
    'a footer': [
      Buffer.concat([page.subarray(0, -8), bytesOf('\0\0\0\x7fPAR1')]),
      /its footer claims/,
    ],
    'a page': [withPageNumber(page, /PAR1.../, HUGE), /a page claims 2/],
    'a page below the limit': [withPageNumber(page, /PAR1.../, 200 * MIB), /wrong size/],
    'a dictionary': [withPageNumber(page, /.*?L./, HUGE), /a dictionary claims/],
    'a list in a footer': [
      patched(page, '\x19\x5c', `\x19\xfc${varint(HUGE)}`, 'last'),
      /footer|metadata/,
    ],
    'an ORC string': [orcFile([ORC_STRING], [[2, hugeLength]], '\x08\0'), /a row claims/],
    'an ORC list': [orcFile([ORC_LIST, ORC_EMPTY], [[2, hugeLength]], '\x08\0'), /a row claims/],
    'an ORC dictionary': [
      orcFile([ORC_STRING], [], `\x08\x01\x10${varint(HUGE)}`),
      /a dictionary claims/,
    ],
    'an ORC footer': [bytesOf(`ORC\x08${varint(HUGE)}\x10\0\x08`), /a footer claims/],
    'an Avro block': [avroFile('long', 'null', `\x02${varint(2 ** 40)}`), /a block claims/],
    'Avro records': [avroFile('null', 'null', `${varint(2 ** 40)}\0`), /too many records/],
    'an Avro string': [avroFile('string', 'null', `\x02${sized(varint(2 ** 40))}`), /does not fit/],
    'an Avro array': [
      avroFile({ type: 'array', items: 'null' }, 'null', `\x02${sized(varint(2 ** 40))}`),
      /a row claims/,
    ],
    Snappy: [
      avroFile('long', 'snappy', `\x02${sized(`${varint(100 * MIB)}\0\0\0\0\0\0`)}`),
      /claims too many/,
    ],
    Zstandard: [
      avroFile('long', 'zstandard', `\x02${sized('\x28\xb5\x2f\xfd\xa0\xff\xff\xff\x7f\x01\0\0')}`),
      /claims 2147483647/,
    ],
    deflate: [avroFile('long', 'deflate', `\x02${sized(zeros.repeat(2000))}`), /a block is larger/],
    "Hadoop's blocks": [
      Buffer.concat([files['text lz4'].bytes, bytesOf('\x7f\0\0\0\x7f\0\0\0')]),
      /a block claims/,
    ],
  };
  const subjects = Object.entries(cases).map(([title, [bytes]]) => subject(title, bytes));
  expect(await runCapped({ subjects })).toEqual(
    Object.entries(cases).map(([title, [, reason]]) => ({
      title,
      reason: expect.stringMatching(reason),
    })),
  );
});
