import { invalidInput } from '../../errors';

export const TAB = 0x09;
export const COMMA = 0x2c;
/** What people's tools write. Hive's is 1. */
export const USUAL_SEPARATORS = [COMMA, TAB, 0x3b, 0x7c, 0x01];

export function parseSeparator(text: string): number {
  const byte = byteOf(text);
  if (byte !== undefined && byte <= 0xff && byte !== 0x0a && byte !== 0x0d) return byte;
  throw invalidInput(
    `--separator ${JSON.stringify(text)}`,
    'it must be a single byte, and not a line end',
    "Give an ASCII character such as ';', or an escape such as '\\t' or '\\x01'.",
  );
}

/** As it would be typed in a shell. */
export function spellSeparator(byte: number): string {
  if (byte === TAB) return "'\\t'";
  const isPlain = byte >= 0x20 && byte < 0x7f && byte !== 0x27;
  return `'${isPlain ? String.fromCharCode(byte) : `\\x${byte.toString(16).padStart(2, '0')}`}'`;
}

function byteOf(text: string): number | undefined {
  if (Buffer.byteLength(text) === 1) return text.charCodeAt(0);
  if (/^(\\t|tab)$/i.test(text)) return TAB;
  if (/^\\[0-7]{1,3}$/.test(text)) return parseInt(text.slice(1), 8);
  const hex = /^(?:[\\0]x|\\u00)([\da-f]{1,2})$/i.exec(text)?.[1];
  return hex === undefined ? undefined : parseInt(hex, 16);
}
