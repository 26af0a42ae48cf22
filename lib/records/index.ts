// Reads records from a file in any format of the table.
import { readAt } from './binary/input';
import { FIELDS_MARK, FORMATS, type Format } from './formats';
import type { FieldNeeds, FileHead, FormatReader, InputBytes, ReadOptions } from './types';

export * from './types';

const FIRST_BYTES = 64 * 1024;

const readers = new Map<string, Promise<FormatReader>>();

/** `undefined` for a format that the table lacks. */
export async function loadReader(name: string): Promise<FormatReader | undefined> {
  const format = (FORMATS as Record<string, Format>)[name];
  if (format && !readers.has(name)) readers.set(name, format.load());
  return readers.get(name);
}

/** Finds a file's format and its fields. `undefined` if it has no rows. */
export async function readHead(
  file: InputBytes,
  options: Partial<ReadOptions>,
  needs: FieldNeeds,
): Promise<FileHead | undefined> {
  const firstBytes = await readAt(file, 0, Math.min(FIRST_BYTES, file.sizeBytes));
  // Rejected records of a binary format import with the options of their source.
  const isRejects = firstBytes.toString('latin1', 0, 100).startsWith(FIELDS_MARK);
  let format =
    isRejects && /^(avro|orc|parquet)$/.test(options.format ?? '') ? 'jsonl' : options.format;
  for (const [name, candidate] of Object.entries<Format>(FORMATS).reverse()) {
    if (!format && (await candidate.recognises?.(file, firstBytes, options, needs))) format = name;
  }
  format ??= 'tsv';
  return (await loadReader(format))!.readHead(file, firstBytes, { ...options, format }, needs);
}
