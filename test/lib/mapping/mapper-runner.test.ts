import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { MapperRunner } from '../../../lib/mapping/mapper-runner';
import { Settings } from '../../../lib/settings';

const limit = { value: '200', origin: '-D' };
const settings = new Settings('', new Map([['hbase.bulkload.import.mapper.timeout', limit]]));
const newRunner = () => new MapperRunner('m', () => []);
const turn = (runner: MapperRunner, mapOne: () => unknown) => () =>
  runner.takeTurn(settings, mapOne as () => boolean, () => 'line 7 of in');

test.each([
  ['a regular expression', () => /^(a+)+$/.test(`${'a'.repeat(99)}b`)],
  ['a wait', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)],
  [
    'a loop that catches everything',
    () => {
      for (;;) {
        try {
          for (;;);
        } catch {
          continue;
        }
      }
    },
  ],
])('a mapper that hangs in %s is stopped, and never called again', (_, hang) => {
  const runner = newRunner();
  let calls = 0;

  expect(turn(runner, hang)).toThrow('mapper m: it did not return within 0.2 s for line 7 of in');
  expect(turn(runner, () => ++calls < 0)).toThrow('will not call it again');
  expect(calls).toBe(0);
});

test('the limit is for one record, however many there are', () => {
  const runner = newRunner();
  const clock = new Int32Array(new SharedArrayBuffer(4));
  let left = 20;
  while (left > 0) turn(runner, () => Atomics.wait(clock, 0, 0, 15) && --left > 0)();
  expect(left).toBe(0);
});

test('a process that stood still is no reason to give the mapper up', () => {
  const runner = newRunner();
  let calls = 0;
  const mapOne = () => ++calls === 1 || (calls === 2 && execFileSync('sleep', ['2.5']));

  // Should the first call take the whole turn, the second has the next.
  expect(() => [1, 2].forEach(turn(runner, mapOne))).toThrow(
    expect.objectContaining({ retryable: true }),
  );
  turn(runner, mapOne)();
  expect(calls).toBe(3);
});

test('an async function is refused before it is called', () => {
  const forEver = async () => {
    for (;;) await null;
  };
  expect(() => new MapperRunner('m', forEver as never)).toThrow('it is an async function');
});
