// What the options ask of a table that a job creates.
import { invalidInput } from '../lib/errors';
import { MAX_ROW_BYTES, parsePrintableKey } from '../lib/hfile/format/keys';
import { flagOf } from '../lib/text';
import type { OptionalValues } from './option-kinds';
import { newTableOptions } from './options';

type Options = OptionalValues<typeof newTableOptions> & { createTable?: boolean };

export interface TableWishes {
  /** For every family, by HBase's own keys. */
  settings: Record<string, string>;
  regions?: number;
  /** In hex and in order. */
  splitKeys?: string[];
}

/** `undefined` if none of the options is given. */
export function tableWishesOf(input: Options): TableWishes | undefined {
  const given = Object.keys(newTableOptions).find(
    (name) => input[name as keyof Options] !== undefined,
  );
  if (given === undefined) return undefined;
  if (!input.createTable)
    throw invalidInput(flagOf(given), 'it is only for a new table', 'Add --create-table.');
  const { compression, blockEncoding, bloom, versions, ttlSeconds, regions, splitKey } = input;
  if (regions !== undefined && splitKey !== undefined) {
    throw invalidInput('--regions', '--split-key decides that already', 'Leave one of them out.');
  }
  const keys = splitKey?.map(parsePrintableKey);
  if (keys?.some((key) => key.length > MAX_ROW_BYTES)) {
    throw invalidInput(
      '--split-key',
      `HBase allows a row key ${MAX_ROW_BYTES} bytes at most`,
      'Give only its start.',
    );
  }
  const settings = Object.entries({
    COMPRESSION: compression,
    DATA_BLOCK_ENCODING: blockEncoding,
    BLOOMFILTER: bloom,
    VERSIONS: versions,
    TTL: ttlSeconds,
  })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, String(value).toUpperCase()] as const);
  const splitKeys = keys && [...new Set(keys.map((key) => key.toString('hex')))].sort();
  return { settings: Object.fromEntries(settings), regions, splitKeys };
}
