import { BulkLoadError } from '../errors';

export interface Range {
  offset: number;
  length: number;
}

export function checkRange(path: string, { offset, length }: Range): void {
  if ([offset, length].every((value) => Number.isSafeInteger(value) && value >= 0)) return;
  throw new RangeError(`${path}: cannot read ${length} bytes at offset ${offset}`);
}

export function endsEarly(subject: string, { offset, length }: Range): BulkLoadError {
  return new BulkLoadError('SourceChanged', {
    subject,
    reason: `the file ends before byte ${offset + length}`,
    remedy: 'Check that nothing is rewriting it.',
  });
}

/** Unlike Node's own, it does not copy a lone chunk. */
export async function collect(chunks: AsyncIterable<Buffer>): Promise<Buffer> {
  const parts: Buffer[] = [];
  for await (const chunk of chunks) parts.push(chunk);
  return parts.length === 1 ? parts[0]! : Buffer.concat(parts);
}
