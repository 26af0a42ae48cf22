// Small files of the warehouse formats, as bytes.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { convertTsv, type ConvertOptions } from './warehouse';

/** The fields of the rows that `JavaTool.writeText` makes. */
export const SAMPLE_SCHEMA = {
  k: 'string',
  q0: 'string',
  q1: 'string',
  q2: 'string',
  q3: 'string',
} as const;

export async function convertedBytes(
  tsv: string | Buffer,
  options: ConvertOptions,
): Promise<Buffer> {
  const dir = await mkdtemp(path.join(tmpdir(), 'bulkload-test-'));
  try {
    await writeFile(`${dir}/in`, tsv);
    await convertTsv(`${dir}/in`, `${dir}/out`, options);
    return await readFile(`${dir}/out`);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
