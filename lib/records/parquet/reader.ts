// The reader of Parquet: a footer lists row groups, each with one chunk of pages for each leaf.
import { isNested, type Field, type Value } from '../../values/types';
import { checkSize, damaged, parsing, Refusal } from '../binary/damage';
import { openExtents, readAt, type Extent } from '../binary/input';
import {
  columnarFile,
  type BatchSize,
  type ColumnReader,
  type RowGroup,
} from '../binary/row-groups';
import { checkSchemaSize, typedReader, type TypedFile } from '../binary/typed-reader';
import type { InputBytes } from '../types';
import { codecOf, ColumnChunk } from './column-chunk';
import { meaningOf, type Calendars } from './leaf-types';
import {
  holdsThrift,
  loadLibrary,
  type ColumnMetaData,
  type FileMetaData,
  type Library,
} from './library';
import { shapesOf, type Entries, type Shape } from './schema';

/** The footer's length and the magic. */
const END_BYTES = 8;
const USUAL_FOOTER_BYTES = 64 * 1024;
const MAX_FOOTER_BYTES = 64 * 1024 * 1024;

export const reader = typedReader('Parquet', /^PAR[1E]/, open);

async function open(file: InputBytes): Promise<TypedFile> {
  const library = await loadLibrary();
  const metadata = await readFooter(file, library);
  const calendars = calendarsOf(metadata);
  checkSchemaSize(metadata.schema.length, 0);
  const root = parsing('its schema', () => library.parquetSchema(metadata));
  const shapes = shapesOf(root, (element) => meaningOf(element, calendars, library));
  const leafCount = shapes.flatMap(({ leaves }) => leaves).length;

  const groups = metadata.row_groups
    .filter(({ num_rows: rows }) => rows !== 0n)
    .map(({ columns, num_rows: rows }): RowGroup => {
      if (columns.some((column) => column.crypto_metadata)) throw encrypted();
      if (columns.some((column) => column.file_path)) {
        throw new Refusal(
          'it only lists the rows of other files',
          'Import those files, without this one.',
        );
      }
      if (columns.length !== leafCount)
        damaged('a row group does not have the columns of the schema');
      const chunks = columns.map((column) => column.meta_data!);
      chunks.forEach(codecOf);
      function openColumns(wanted: number[], size: BatchSize): ColumnReader[] {
        const leaves = wanted.flatMap((index) => shapes[index]!.leaves);
        const inputs = openExtents(
          file,
          leaves.map(({ index }) => extentOf(chunks[index]!)),
        );
        const readers: ColumnChunk[] = [];
        for (const [i, leaf] of leaves.entries()) {
          readers[leaf.index] = new ColumnChunk(
            inputs[i]!,
            chunks[leaf.index]!,
            leaf,
            size,
            library,
          );
        }
        return wanted.map((index) => columnReader(shapes[index]!, readers));
      }
      return { offset: extentOf(chunks[0]!).offset, rows: Number(rows), open: openColumns };
    });
  // One old writer left the total at 0.
  const rows = groups.reduce((total, group) => total + group.rows, 0);
  if (metadata.num_rows !== 0n && rows !== Number(metadata.num_rows))
    damaged('its counts of rows do not add up');
  return columnarFile(
    file,
    shapes.map(({ name, type }) => ({ name, type })),
    groups,
  );
}

async function readFooter(file: InputBytes, library: Library): Promise<FileMetaData> {
  const readTail = (length: number): Promise<Buffer> =>
    readAt(file, file.sizeBytes - length, length);
  const tail = await readTail(Math.min(USUAL_FOOTER_BYTES, file.sizeBytes));
  const magic = tail.toString('latin1', tail.length - 4);
  if (magic === 'PARE') throw encrypted();
  if (magic !== 'PAR1') damaged('it has no footer, as if it was cut short');
  const length =
    END_BYTES +
    checkSize('its footer', tail.readUInt32LE(tail.length - END_BYTES), MAX_FOOTER_BYTES);
  const footer = length <= tail.length ? tail.subarray(-length) : await readTail(length);
  if (!holdsThrift(footer, 0)) damaged('its footer does not end');
  return parsing('its footer', () => library.parquetMetadata(footer, { geoparquet: false }));
}

function encrypted(): Refusal {
  return new Refusal(
    'it is encrypted',
    'Write a copy without encryption, with a job that has the keys.',
  );
}

/** Spark and Hive say in the footer when they have written by the old calendar. */
function calendarsOf({ key_value_metadata: pairs = [] }: FileMetaData): Calendars {
  const notes = new Map(pairs.map(({ key, value }) => [key, value]));
  const spark = notes.get('org.apache.spark.version') ?? '9';
  const isOldHive = notes.get('writer.date.proleptic') === 'false';
  return {
    isJulian: isOldHive || spark < '3.0' || notes.has('org.apache.spark.legacyDateTime'),
    isInt96Julian: isOldHive || spark < '3.1' || notes.has('org.apache.spark.legacyINT96'),
  };
}

/** Some writers give a chunk without a dictionary the offset 0 for one, and some the reverse. */
function extentOf(chunk: ColumnMetaData): Extent {
  const offsets = [chunk.dictionary_page_offset, chunk.data_page_offset]
    .map(Number)
    .filter((offset) => offset > 0);
  return { offset: Math.min(...offsets), length: Number(chunk.total_compressed_size) };
}

function columnReader(shape: Field & Shape, chunks: ColumnChunk[]): ColumnReader {
  const indexes = shape.leaves.map(({ index }) => index);
  const tooMany = (): never => damaged(`column ${shape.name} does not match its rows`);
  return {
    async read(rows) {
      if (!isNested(shape.type)) return (await chunks[indexes[0]!]!.read(rows, false)).values;
      const entries: Entries[] = [];
      for (const index of indexes) entries[index] = await chunks[index]!.read(rows, true);
      const values: Value[] = Array.from({ length: rows }, shape.assembler(entries));
      return indexes.every((i) => entries[i]!.at === entries[i]!.values.length)
        ? values
        : tooMany();
    },
    finish: () => indexes.every((index) => chunks[index]!.isAtEnd) || tooMany(),
  };
}
