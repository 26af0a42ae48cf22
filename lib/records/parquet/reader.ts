// The reader of Parquet: a footer lists row groups, each with one chunk of pages for each leaf.
import { sum } from '../../lists';
import type { Field } from '../../values/types';
import { calendarsOf } from '../binary/calendars';
import {
  checkSize,
  damaged,
  encrypted,
  MAX_FOOTER_BYTES,
  parsing,
  Refusal,
  USUAL_FOOTER_BYTES,
} from '../binary/damage';
import { openExtents, readAt, type Extent } from '../binary/input';
import { columnarFile, type RowGroup } from '../binary/row-groups';
import { checkSchemaSize, typedReader, type TypedFile } from '../binary/typed-reader';
import type { InputBytes } from '../types';
import { columnReader } from './columns';
import { meaningOf } from './leaf-types';
import {
  holdsThrift,
  loadLibrary,
  type ColumnMetaData,
  type FileMetaData,
  type Library,
} from './library';
import { codecOf, Pages } from './pages';
import { shapesOf, type Shape } from './schema';

/** The footer's length and the magic. */
const END_BYTES = 8;

export const reader = typedReader('Parquet', /^PAR[1E]/, open);

async function open(file: InputBytes): Promise<TypedFile> {
  const library = await loadLibrary();
  const footer = await readFooter(file);
  // The library leaves out what a footer lacks, and gives each part the type that it claims.
  return parsing('its footer', () => {
    const metadata = library.parquetMetadata(footer, { geoparquet: false });
    const shapes = fieldsIn(metadata, library);
    const groups = metadata.row_groups
      .filter(({ num_rows: rows }) => rows !== 0n)
      .map((group) => rowGroupOf(file, group, shapes, library));
    // One old writer left the total at 0.
    if (metadata.num_rows !== 0n && sum(groups, ({ rows }) => rows) !== Number(metadata.num_rows)) {
      damaged('its counts of rows do not add up');
    }
    return columnarFile(
      file,
      shapes.map(({ name, type }) => ({ name, type })),
      groups,
    );
  });
}

async function readFooter(file: InputBytes): Promise<Buffer> {
  const readTail = (length: number): Promise<Buffer> =>
    readAt(file, file.sizeBytes - length, length);
  const tail = await readTail(Math.min(USUAL_FOOTER_BYTES, file.sizeBytes));
  const magic = tail.length < END_BYTES ? '' : tail.toString('latin1', tail.length - 4);
  if (magic === 'PARE') throw encrypted();
  if (magic !== 'PAR1') damaged('it has no footer, as if it was cut short');
  const length =
    END_BYTES +
    checkSize('its footer', tail.readUInt32LE(tail.length - END_BYTES), MAX_FOOTER_BYTES);
  const footer = length <= tail.length ? tail.subarray(-length) : await readTail(length);
  return holdsThrift(footer, 0) ? footer : damaged('its footer does not end');
}

function fieldsIn(metadata: FileMetaData, library: Library): (Field & Shape)[] {
  const { schema, key_value_metadata: notes = [] } = metadata;
  // How many children each open group still awaits.
  const awaited: number[] = [];
  for (const { name, num_children: children = 0 } of schema) {
    if (typeof name !== 'string') damaged('a column has no name');
    if (awaited.length > 0) awaited[awaited.length - 1]!--;
    checkSchemaSize(schema.length, awaited.push(children));
    while (awaited.at(-1) === 0) awaited.pop();
  }
  const calendars = calendarsOf(new Map(notes.map(({ key, value }) => [key, value])));
  const root = library.parquetSchema(metadata);
  return shapesOf(root, (element) => meaningOf(element, calendars, library));
}

function rowGroupOf(
  file: InputBytes,
  { columns, num_rows: rows }: FileMetaData['row_groups'][number],
  shapes: (Field & Shape)[],
  library: Library,
): RowGroup {
  if (columns.some((column) => column.crypto_metadata)) throw encrypted();
  if (columns.some((column) => column.file_path)) {
    throw new Refusal(
      'it only lists the rows of other files',
      'Import those files, without this one.',
    );
  }
  if (columns.length !== sum(shapes, ({ leaves }) => leaves.length)) {
    damaged('a row group does not have the columns of the schema');
  }
  const chunks = columns.map((column) => column.meta_data!);
  chunks.forEach(codecOf);
  const extents = chunks.map(extentOf);
  return {
    offset: extents[0]!.offset,
    rows: Number(rows),
    unpackedBytes: sum(chunks, (chunk) => Number(chunk.total_uncompressed_size)),
    open(wanted, budget) {
      const leaves = wanted.flatMap((index) => shapes[index]!.leaves);
      const inputs = openExtents(
        file,
        leaves.map(({ index }) => extents[index]!),
      );
      let at = 0;
      return wanted.map((index) => {
        const own = shapes[index]!.leaves.map(
          (leaf) => new Pages(inputs[at++]!, chunks[leaf.index]!, leaf, budget, library),
        );
        return columnReader(shapes[index]!, own, budget);
      });
    },
  };
}

/** Some writers give a chunk without a dictionary the offset 0 for one, and some the reverse. */
function extentOf(chunk: ColumnMetaData): Extent {
  const offsets = [chunk.dictionary_page_offset, chunk.data_page_offset]
    .map(Number)
    .filter((offset) => offset > 0);
  return { offset: Math.min(...offsets), length: Number(chunk.total_compressed_size) };
}
