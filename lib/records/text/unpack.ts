import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { BulkLoadError, messageOf } from '../../errors';
import type { Framing } from '../types';

export type Packing = Pick<Framing, 'gzip' | 'encoding'>;

/** Such a file can be read only from its start. */
export function isPacked({ gzip, encoding }: Packing): boolean {
  return gzip === true || encoding !== undefined;
}

export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** A file's bytes, decompressed, and in UTF-8 if they have another encoding. */
export async function* unpack(
  name: string,
  { gzip, encoding }: Packing,
  stored: AsyncIterable<Buffer>,
): AsyncGenerator<Buffer, void> {
  const chunks: AsyncIterable<Buffer> = gzip
    ? pipeline(stored, createGunzip({ chunkSize: 256 * 1024 }), () => undefined)
    : stored;
  try {
    if (encoding === undefined) return void (yield* chunks);
    const decoder = new TextDecoder(encoding, { fatal: true });
    for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
    yield Buffer.from(decoder.decode());
  } catch (cause) {
    const { code = '' } = cause as NodeJS.ErrnoException;
    if (!/^(Z_|ERR_ENCODING_)/.test(code)) throw cause;
    const [reason, remedy] = code.startsWith('Z_')
      ? [`its gzip data is damaged (${messageOf(cause)})`, 'Restore it or produce it again.']
      : [`it is not text in the encoding ${encoding}`, 'Check --encoding.'];
    throw new BulkLoadError('BadRows', { subject: name, reason, remedy, cause });
  }
}
