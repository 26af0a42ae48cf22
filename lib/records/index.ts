// Reads records from a file in any format of the table.
import { FORMATS, type Format } from './formats';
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
  const length = Math.min(FIRST_BYTES, file.sizeBytes);
  const chunks: Buffer[] = [];
  if (length > 0) for await (const chunk of file.stream(0, length)) chunks.push(chunk);
  const firstBytes = Buffer.concat(chunks);
  const format = options.format ?? (await recognise(file, firstBytes));
  return (await loadReader(format))!.readHead(file, firstBytes, { ...options, format }, needs);
}

async function recognise(file: InputBytes, firstBytes: Buffer): Promise<string> {
  for (const [name, format] of Object.entries<Format>(FORMATS).reverse()) {
    if (await format.recognises?.(file, firstBytes)) return name;
  }
  return 'tsv';
}
