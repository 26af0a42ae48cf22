import { describe, expect, test } from 'vitest';
import { openExtents } from '../../../../lib/records/binary/input';

const [KIB, MIB] = [2 ** 10, 2 ** 20];
const times = (count, lengths) => Array.from({ length: count }, () => lengths).flat();
const total = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** Reads neighbouring extents side by side. Gives each request's length, and the first ones' sum. */
async function readAll(lengths) {
  const bytes = Buffer.alloc(total(lengths), Buffer.from([...Array(251).keys()]));
  const requests = [];
  async function* stream(offset, length) {
    requests.push(length);
    yield bytes.subarray(offset, offset + length);
  }
  const extents = lengths.map((length, i) => ({ offset: total(lengths.slice(0, i)), length }));
  const inputs = openExtents({ name: 'file', sizeBytes: bytes.length, stream }, extents);
  for (const input of inputs) await input.fill(1);
  const heldBytes = total(requests);
  for (const [i, { offset, length }] of extents.entries()) {
    const read = await inputs[i].take(length);
    expect(read.equals(bytes.subarray(offset, offset + length))).toBe(true);
    expect(await inputs[i].fill(1)).toBe(false);
  }
  expect(total(requests)).toBe(bytes.length);
  return { requests, heldBytes };
}

describe('extents that are read side by side', () => {
  test('share requests while all of them fit in memory', async () => {
    const { requests } = await readAll(times(40, [600 * KIB]));
    expect(requests).toHaveLength(7);
  });

  test("lose no room to tiny neighbours, such as ORC's streams of nulls and lengths", async () => {
    const { requests } = await readAll(times(40, [100, 600 * KIB, 2 * KIB]));
    expect(requests).toHaveLength(7);
  });

  test.each([
    ['few', times(5, [20 * MIB]), 65],
    ['many', times(32, [2 * MIB]), 256],
  ])('are read in parts of 8 MiB together, if %s are long', async (_, lengths, count) => {
    const { requests, heldBytes } = await readAll(lengths);
    expect(heldBytes).toBeLessThanOrEqual(8 * MIB);
    expect(requests).toHaveLength(count);
  });

  test('are read in parts of 256 KiB each, if more than 32 are long', async () => {
    const { requests, heldBytes } = await readAll(times(40, [2 * MIB]));
    expect(heldBytes).toBe(40 * 256 * KIB);
    expect(requests).toHaveLength(320);
  });
});
