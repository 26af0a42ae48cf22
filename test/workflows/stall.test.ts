import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { problemInLimits } from '../../contract/limits';
import { freshStall, judgeRound } from '../../workflows/supervisor/stall';

const refusal = (code, retryable = true) => ({ code, cause: 'Why.', retryable });
const codesOf = (verdict) => verdict.obstacles?.map(({ code }) => code);

function judge(refusedRounds: number) {
  const stall = freshStall();
  return (...refusals) => judgeRound(stall, { minutes: 15, refusedRounds }, refusals);
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test('it backs off up to a limit', () => {
  const round = judge(0);
  const delays = Array.from({ length: 8 }, () => round(refusal('Unavailable')).delayMs);
  expect(delays).toEqual([250, 500, 1000, 2000, 4000, 8000, 15_000, 15_000]);
});

test('it parks after the set number of bare refusals', () => {
  const round = judge(2);
  round(refusal('Refused'));
  expect(round(refusal('Refused')).obstacles[0].cause).toBe('No progress for 2 rounds.');
});

test.each([
  ['a dead server', 2, 'Unavailable'],
  ['a limit of 0', 0, 'Refused'],
])('with %s only the clock ends the wait', (_, maxRounds, code) => {
  const round = judge(maxRounds);
  for (let number = 0; number < 50; number++) expect(codesOf(round(refusal(code)))).toBeUndefined();
  vi.advanceTimersByTime(15 * 60_000);
  expect(codesOf(round(refusal(code)))).toEqual(['NoProgress', code]);
});

test('time without a worker does not park a load that has hardly tried', () => {
  const round = judge(10);
  vi.advanceTimersByTime(60 * 60_000);
  expect(round(refusal('Superseded'))).toEqual({ delayMs: 250 });
});

test('a fault that needs a person parks the load once no other region can get further', () => {
  const round = judge(10);
  const quota = refusal('QuotaExceeded', false);
  expect(codesOf(round(refusal('RegionMoved'), quota))).toBeUndefined();
  expect(codesOf(round(quota, quota))).toEqual(['QuotaExceeded']);
});

test.each([
  [{ concurrency: 3, maxMegabytesPerSecond: 0 }, undefined],
  [undefined, /at least one/],
  [{ concurrency: 0 }, /from 1 to 500/],
  [{ concurrencyPerServer: '2' }, /whole number/],
  [{ maxMegabytesPerSecond: -1 }, /0 or more/],
  [{ speed: 1 }, /other than/],
  [7, /at least one/],
])('the limits %j', (limits, fault) => {
  expect(problemInLimits(limits)).toEqual(fault && expect.stringMatching(fault));
});
