import { expect, test } from 'vitest';
import { parseSeparator } from '../../../../lib/records/text/separator';

test('a separator has several spellings', () => {
  expect(['\x01', '\\x01', '\\001', '\\u0001', '0x1'].map(parseSeparator)).toEqual([1, 1, 1, 1, 1]);
  expect(['\t', '\\t', 'TAB', '\\xfe', '\\'].map(parseSeparator)).toEqual([9, 9, 9, 254, 92]);
});
