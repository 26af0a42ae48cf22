// The table of input formats. To add one, write a reader (see types.ts) in a folder beside this
// file, and give it an entry. Whatever parses options imports this file, so it imports no reader.
import { isAvro, isOrc, isParquet } from './signatures';
import type { FieldNeeds, FormatReader, InputBytes, ReadOptions } from './types';

export interface Format {
  /** Asked of every file, so it reads more only if the first 64 KiB leave a doubt. */
  recognises?(
    file: InputBytes,
    firstBytes: Buffer,
    options: Partial<ReadOptions>,
    needs: FieldNeeds,
  ): boolean | Promise<boolean>;
  load(): Promise<FormatReader>;
}

export const PACKED_ENDING = /\.(gz|bz2|zst|deflate|snappy|lz4)$/i;

const loadText = (): Promise<FormatReader> => import('./text/reader.js');
const endsWith = (ending: RegExp, name: string): boolean =>
  ending.test(name.replace(PACKED_ENDING, ''));
const typed = (module: { reader: FormatReader }): FormatReader => module.reader;

/** Without the `format` option, a file has the last of these that recognises it, or else tsv. */
export const FORMATS = {
  tsv: { load: loadText },
  csv: { recognises: ({ name }) => endsWith(/\.csv$/i, name), load: loadText },
  hive: { load: loadText },
  jsonl: {
    // A mapper or a list of columns gets the lines as text, unless the option says otherwise.
    recognises: ({ name }, firstBytes, { header }, needs) =>
      firstBytes.toString('latin1', 0, 100).includes(FIELDS_MARK) ||
      (endsWith(/\.(jsonl|ndjson|json|jsn)$/i, name) && needs.names !== undefined && !header),
    load: () => import('./jsonl/reader.js'),
  },
  avro: { recognises: isAvro, load: () => import('./avro/reader.js').then(typed) },
  orc: { recognises: isOrc, load: () => import('./orc/reader.js').then(typed) },
  parquet: { recognises: isParquet, load: () => import('./parquet/reader.js').then(typed) },
} satisfies Record<string, Format>;

/** The only key in the first line of a file of rejected records, which gives their types. */
export const FIELDS_KEY = 'hbase-bulkload.fields';
/** How that line starts. */
export const FIELDS_MARK = `{"${FIELDS_KEY}":`;

/** What the `format` option can be. */
export const FORMAT_NAMES = Object.keys(FORMATS) as (keyof typeof FORMATS)[];
