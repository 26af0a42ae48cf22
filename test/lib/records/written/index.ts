// Files that other people's libraries write as the tests run, and what those libraries read back.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { beforeAll, expect } from 'vitest';
import { describeType } from '../../../../lib/values/types';
import { succeed } from '../../../support/command';
import { inputOf, openRecords, readRows, type Row } from '../../../support/records';
import { warehousePython } from '../../../support/warehouse';
import { parseRows, type Judged } from './judge';

export interface TableSpec {
  format: 'parquet' | 'orc' | 'avro';
  /** A function of tables.py. */
  table: string;
  rows: number;
  /** Those of the library's writer, and of the functions in write.py. */
  options?: object;
  /** Whether the library reads it back. @default true */
  isJudged?: boolean;
}

export interface TextSpec {
  text: string;
  /** A key of `PACKERS` in write.py. */
  codec: string;
}

export interface Written extends Judged {
  bytes: Buffer;
}

/** As Hive names a file. */
export const NAME = '/warehouse/000000_0';

export async function writeFiles(
  specs: Record<string, TableSpec | TextSpec>,
): Promise<Record<string, Written>> {
  const dir = await mkdtemp(path.join(tmpdir(), 'records-'));
  try {
    await writeFile(path.join(dir, 'specs.json'), JSON.stringify(Object.values(specs)));
    await succeed(await warehousePython(), ['-B', path.join(__dirname, 'write.py'), dir]);
    const files: Record<string, Written> = {};
    for (const [number, [name, spec]] of Object.entries(specs).entries()) {
      const file = path.join(dir, String(number));
      const isJudged = 'table' in spec && spec.isJudged !== false;
      const judged = isJudged ? parseRows(await readFile(`${file}.json`, 'utf8')) : undefined;
      files[name] = { bytes: await readFile(file), names: [], rows: [], ...judged };
    }
    return files;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

/** The result is filled before the first test. */
export function useFiles(specs: Record<string, TableSpec | TextSpec>): Record<string, Written> {
  const files = {};
  beforeAll(async () => void Object.assign(files, await writeFiles(specs)), 600_000);
  return files;
}

/** Much faster than `toEqual` on all of them, and it shows only the first that differs. */
export function expectRows(actual: Row[], expected: Row[]): void {
  const at = expected.findIndex((row, i) => !isDeepStrictEqual(row, actual[i]));
  if (at >= 0) expect(actual[at], `row ${at}`).toStrictEqual(expected[at]);
  expect([at, actual.length]).toEqual([-1, expected.length]);
}

export async function expectAsWritten({ bytes, names, rows }: Written): Promise<void> {
  expect(rows.length).toBeGreaterThan(0);
  expect(Object.keys(await typesIn(bytes))).toEqual(names);
  expectRows(await readRows(inputOf(NAME, bytes)), rows);
}

export async function typesIn(bytes: Buffer): Promise<Record<string, string>> {
  const { fields } = (await openRecords(inputOf(NAME, bytes)))!;
  return Object.fromEntries(fields.map(({ name, type }) => [name, describeType(type)]));
}

export async function expectRefused(bytes: Buffer, reason: RegExp, options = {}): Promise<void> {
  await expect(readRows(inputOf(NAME, bytes), options)).rejects.toMatchObject({
    subject: NAME,
    reason: expect.stringMatching(reason),
    remedy: expect.any(String),
    retryable: false,
  });
}

/** A copy in which the first or the last occurrence of some bytes is replaced. */
export function patched(bytes: Buffer, from: string, to: string, which = 'first'): Buffer {
  const text = bytes.toString('latin1');
  const at = which === 'first' ? text.indexOf(from) : text.lastIndexOf(from);
  expect(at).toBeGreaterThanOrEqual(0);
  return Buffer.from(text.slice(0, at) + to + text.slice(at + from.length), 'latin1');
}
