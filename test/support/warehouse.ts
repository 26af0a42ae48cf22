// Files of the warehouse formats, as pyarrow and fastavro write them.
import path from 'node:path';
import { succeed } from './command';
import { pythonWith } from './python';

const PACKAGES = [
  'pyarrow==27.0.0',
  'fastavro==1.14.0',
  'cramjam',
  'zstandard',
  'backports.zstd; python_version < "3.14"',
  'lz4',
  'tzdata',
];

export interface ConvertOptions {
  format: 'parquet' | 'orc' | 'avro';
  /** The fields, in the order of the columns. An empty number is NULL. */
  schema: Record<string, 'string' | 'int32' | 'int64' | 'double'>;
  /**
   * The rows of each row group, stripe or block. By default a row group has about a million rows,
   * and stripes and blocks have the library's usual size.
   */
  rowGroupRows?: number;
  /**
   * As the library spells it, or `none`. By default Snappy, except for ORC with fewer than 65,536
   * rows in a stripe: its writer ends a compressed stripe only once a column has filled 64 KiB.
   */
  compression?: string;
}

let python: Promise<string> | undefined;

/** The path of a Python interpreter that has those libraries and their codecs. */
export function warehousePython(): Promise<string> {
  return (python ??= pythonWith(...PACKAGES).then((bin) => path.join(bin, 'python')));
}

/** Converts TSV that has no header. It holds about one row group in memory. */
export async function convertTsv(
  tsvPath: string,
  outPath: string,
  options: ConvertOptions,
): Promise<void> {
  const request = JSON.stringify(options);
  const script = path.join(__dirname, 'warehouse.py');
  await succeed(await warehousePython(), [script, tsvPath, outPath, request]);
}
