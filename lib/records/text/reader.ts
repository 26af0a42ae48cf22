// The reader of TSV, CSV and Hive's text. A position is an offset in the unpacked bytes.
import { posix } from 'node:path';
import { toBuffer } from '../../values/byte-string';
import { PACKED_ENDING } from '../formats';
import type { FileReader, InputFile } from '../types';
import { BYTE_ORDER_MARK } from './head';
import type { Dialect, RecordScanner } from './scanner';
import { scannerFor } from './syntax-scanner';
import { TextSlice } from './text-slice';
import { TextSource } from './text-source';
import { isPacked } from './unpack';

export { readHead } from './check-head';

export function open(file: InputFile): FileReader {
  const dialect = file.layout as Dialect;
  return openText(file, dialect, () => scannerFor(dialect));
}

export function openText(
  file: InputFile,
  dialect: Dialect,
  createScanner: () => RecordScanner | Promise<RecordScanner>,
): FileReader {
  const source = new TextSource(file, file);
  const { preambleBytes, sizeBytes } = file;
  return {
    divide(sliceBytes) {
      const rowBytes = sizeBytes - preambleBytes;
      const slices = isPacked(file) ? 1 : Math.ceil(rowBytes / sliceBytes);
      const endOf = (i: number): number => Math.floor(((i + 1) * rowBytes) / slices);
      return Promise.resolve(
        Array.from({ length: slices - 1 }, (_, i) => preambleBytes + endOf(i)),
      );
    },
    openSlice: async (range) => TextSlice.open(source, file, dialect, await createScanner(), range),
    async describeRejects() {
      // The rows are in UTF-8 now, and the mark gets them refused with the old --encoding.
      const mark = file.encoding ? [BYTE_ORDER_MARK] : [];
      return {
        name: posix.basename(file.name).replace(PACKED_ENDING, ''),
        preamble: Buffer.concat([...mark, await source.read(0, preambleBytes)]),
        afterRecord: toBuffer(dialect.syntax?.recordSeparator ?? '\n'),
      };
    },
  };
}
