import { expect, test } from 'vitest';
import { parseSyntax } from '../../../../lib/records/text/separator';

const parse = (separator: string) => parseSyntax({ separator }).separator;

test('a separator has several spellings', () => {
  expect(['\x01', '\\x01', '\\001', '\\1', '\\u0001', '0x1'].map(parse).join('')).toBe(
    '\x01'.repeat(6),
  );
  expect(['\t', '\\t', 'TAB', '\\xfe', '\\376', '\\'].map(parse).join('')).toBe('\t\t\t\xfe\xfe\\');
});

test('a separator may have several bytes, and a character is in UTF-8', () => {
  expect(['||', '\\x01\\t', '§'].map(parse)).toEqual(['||', '\x01\t', '\xc2\xa7']);
});

test.each([
  [{ separator: '' }, '--separator: it must have 1 to 64 bytes'],
  [{ recordSeparator: '#'.repeat(65) }, '--record-separator: it must have 1 to 64 bytes'],
  [{ separator: '\\n' }, 'must not hold the end of a record'],
  [{ separator: '\\r' }, 'must not hold the end of a record'],
  [{ separator: '##', recordSeparator: '#' }, 'must not hold the end of a record'],
  [{ escape: 'ab' }, 'one ASCII character'],
  [{ escape: '|', separator: '||' }, 'not part of a separator'],
])('%j is refused', (options, message) => {
  expect(() => parseSyntax(options)).toThrow(message);
});
