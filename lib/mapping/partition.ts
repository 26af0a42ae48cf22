import { isUtf8 } from 'node:buffer';
import { toByteString } from '../values/byte-string';
import type { Partition } from './expressions/compile';

const HIVE_NULL = '__HIVE_DEFAULT_PARTITION__';

/** The `name=value` directories above a file, from the top down. */
export function partitionDirectories(file: string): string[] {
  return file
    .split('/')
    .slice(0, -1)
    .filter((directory) => directory.indexOf('=') > 0);
}

/** Of two directories with one name, the lower counts. */
export function partitionOf(file: string): Partition {
  return new Map(
    partitionDirectories(file).map((directory) => {
      const equals = directory.indexOf('=');
      const value = directory.slice(equals + 1);
      return [
        unescape(directory.slice(0, equals)),
        value === HIVE_NULL ? null : toByteString(unescape(value)),
      ];
    }),
  );
}

/** Hive writes a character as % and two digits. Arrow does so with each byte of its UTF-8. */
function unescape(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (escapes) => {
    const bytes = Buffer.from(escapes.replaceAll('%', ''), 'hex');
    return bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1');
  });
}
