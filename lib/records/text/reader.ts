// The reader of TSV and CSV. A position is an offset in the unpacked bytes.
import { posix } from 'node:path';
import type { FileReader, InputFile } from '../types';
import { BYTE_ORDER_MARK } from './head';
import { TextSlice } from './text-slice';
import { TextSource } from './text-source';
import { isPacked } from './unpack';

export { readHead } from './check-head';

export function open(file: InputFile): FileReader {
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
    openSlice: (range) => TextSlice.open(source, file, range),
    async describeRejects() {
      // The rows are in UTF-8 now, and the mark gets them refused with the old --encoding.
      const mark = file.encoding ? [BYTE_ORDER_MARK] : [];
      return {
        name: posix.basename(file.name).replace(/\.gz$/i, ''),
        preamble: Buffer.concat([...mark, await source.read(0, preambleBytes)]),
        afterRecord: Buffer.from('\n'),
      };
    },
  };
}
