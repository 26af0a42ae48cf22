// The options that say how text is divided, as people spell them.
import { invalidInput } from '../../errors';
import { toByteString, type ByteString } from '../../values/byte-string';
import type { ReadOptions, TextSyntax } from '../types';

export const TAB = 0x09;
export const COMMA = 0x2c;
export const HIVE_SEPARATOR = 0x01;
/** What people's tools write. */
export const USUAL_SEPARATORS = [COMMA, TAB, 0x3b, 0x7c, HIVE_SEPARATOR];

const MAX_SEPARATOR_BYTES = 64;
const ESCAPE = /\\(?:(?:x|u00)([\da-f]{1,2})|([0-3][0-7]{2}|[0-7]{1,2}(?!\d))|([tnr\\]))/gi;
const CONTROLS: Record<string, string> = { t: '\t', n: '\n', r: '\r' };

/** All of it that was given. Even a separator of one byte is in it. */
export function parseSyntax(options: Partial<ReadOptions>): TextSyntax {
  const separator = bytesOf('--separator', options.separator);
  const recordSeparator = bytesOf('--record-separator', options.recordSeparator);
  const escape = bytesOf('--escape', options.escape);
  const refuse = (flag: string, reason: string): never => {
    throw invalidInput(flag, reason, 'Check the options against the file.');
  };
  if (
    separator?.includes(recordSeparator ?? '\n') ||
    (!recordSeparator && separator?.includes('\r'))
  ) {
    refuse('--separator', 'it must not hold the end of a record');
  }
  if (
    escape &&
    (!/^[^\r\n\x80-\xff]$/.test(escape) ||
      separator?.includes(escape) ||
      recordSeparator?.includes(escape))
  ) {
    refuse('--escape', 'it must be one ASCII character that is not part of a separator');
  }
  const nullText = options.null === undefined ? undefined : toByteString(options.null);
  return { separator, recordSeparator, escape: escape?.charCodeAt(0), null: nullText };
}

/** As it would be typed in a shell. */
export function spellSeparator(separator: number | ByteString): string {
  const bytes = typeof separator === 'string' ? separator : String.fromCharCode(separator);
  const spell = (char: string): string =>
    char === '\t' ? '\\t' : `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `'${bytes.replace(/[^ -&(-~]/g, spell)}'`;
}

function bytesOf(flag: string, text: string | undefined): ByteString | undefined {
  if (text === undefined) return undefined;
  const bytes = toByteString(
    text.replace(/^tab$/i, '\t').replace(/^0(?=x[\da-f]{1,2}$)/i, '\\'),
  ).replace(ESCAPE, (_, hex?: string, octal?: string, letter = '') =>
    (hex ?? octal) === undefined
      ? (CONTROLS[(letter as string).toLowerCase()] ?? '\\')
      : String.fromCharCode(hex ? parseInt(hex, 16) : parseInt(octal!, 8)),
  );
  if (bytes.length > 0 && bytes.length <= MAX_SEPARATOR_BYTES) return bytes;
  const remedy = "Give characters such as ';', or escapes such as '\\t' or '\\x01'.";
  throw invalidInput(flag, `it must have 1 to ${MAX_SEPARATOR_BYTES} bytes`, remedy);
}
