// The table of input formats. To add one, write a reader (see types.ts) in a folder beside this
// file, and give it an entry. Whatever parses options imports this file, so it imports no reader.
import type { FormatReader, InputBytes } from './types';

export interface Format {
  /** Asked of every file, so it loads the reader only if the first 64 KiB leave a doubt. */
  recognises?(file: InputBytes, firstBytes: Buffer): boolean | Promise<boolean>;
  load(): Promise<FormatReader>;
}

const loadText = (): Promise<FormatReader> => import('./text/reader.js');

/** Without the `format` option, a file has the last of these that recognises it, or else tsv. */
export const FORMATS = {
  tsv: { load: loadText },
  csv: { recognises: ({ name }) => /\.csv(\.gz)?$/i.test(name), load: loadText },
} satisfies Record<string, Format>;

/** What the `format` option can be. */
export const FORMAT_NAMES = Object.keys(FORMATS) as (keyof typeof FORMATS)[];
