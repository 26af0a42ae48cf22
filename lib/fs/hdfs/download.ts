import { endsEarly, type Range } from '../range';
import type { Exchange } from './exchange';
import { failureOf, malformed, type Purpose } from './failures';

/** The bytes that a DataNode sends for a range, or for the whole file. */
export async function* download(
  exchange: Exchange,
  purpose: Purpose,
  range: Range | undefined,
): AsyncGenerator<Buffer> {
  try {
    const { statusCode, headers } = await exchange.finish();
    if (statusCode !== 200) throw failureOf(await exchange.reply(), purpose);
    if (headers['content-length'] === undefined && headers['transfer-encoding'] !== 'chunked') {
      throw malformed(purpose, 'gave no length, so a broken transfer would go unnoticed');
    }
    let remaining = range?.length ?? Infinity;
    for (let chunk = await exchange.next(); chunk; chunk = await exchange.next()) {
      remaining -= chunk.length;
      if (remaining < 0) throw malformed(purpose, 'sent more than was asked for');
      yield chunk;
    }
    if (range && remaining > 0) throw endsEarly(purpose.subject, range);
  } finally {
    exchange.dispose();
  }
}
