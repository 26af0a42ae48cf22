import type { Refusal } from '../../contract/activities';
import type { Obstacle } from '../../contract/types';
import { count } from '../../lib/text';

const FIRST_DELAY_MS = 250;
const MAX_DELAY_MS = 15_000;
/** The clock also runs while no worker does, so it counts only after some real tries. */
const MIN_FAILED_TRIES = 5;
/** A table that is being recreated has holes for some seconds. */
const MAX_BROKEN_META_ROUNDS = 5;

/** The time and the tries since a load last got further. Plain, so that a next run can go on. */
export interface Stall {
  sinceMs: number;
  /** Failed tries: tasks and rounds that got nowhere. Histories store this name. */
  setbacks: number;
  rounds: number;
  /** Those rounds in which HBase refused files for no reason that we could find. */
  refusedRounds: number;
}

export interface StuckLimits {
  minutes: number;
  /** 0 for no limit. */
  refusedRounds: number;
}

export function freshStall(): Stall {
  return { sinceMs: Date.now(), setbacks: 0, rounds: 0, refusedRounds: 0 };
}

export function isOverdue(stall: Stall, stuckLimits: StuckLimits): boolean {
  return (
    stall.setbacks >= MIN_FAILED_TRIES && Date.now() - stall.sinceMs >= stuckLimits.minutes * 60_000
  );
}

/** Counts a round that got nowhere. Returns how long to wait, or why only a person can help. */
export function judgeRound(
  stall: Stall,
  stuckLimits: StuckLimits,
  refusals: Refusal[],
): { delayMs: number } | { obstacles: Obstacle[] } {
  stall.setbacks++;
  stall.rounds++;
  // Waiting for a dead server's regions takes many rounds, so only the clock limits that.
  if (refusals.some(({ code }) => code === 'Refused')) stall.refusedRounds++;
  const outOfRounds =
    stuckLimits.refusedRounds > 0 && stall.refusedRounds >= stuckLimits.refusedRounds;
  const needsPerson = ({ code, retryable }: Refusal): boolean =>
    !retryable ||
    (code === 'RegionsInconsistent' && stall.rounds >= MAX_BROKEN_META_ROUNDS) ||
    (code === 'Refused' && outOfRounds);

  const obstacles = obstaclesOf(refusals);
  if (refusals.every(needsPerson)) {
    const bare = refusals.some(({ code }) => code === 'Refused');
    return {
      obstacles: bare ? [noProgress(count(stall.refusedRounds, 'round')), ...obstacles] : obstacles,
    };
  }
  if (isOverdue(stall, stuckLimits)) {
    return { obstacles: [noProgress(count(stuckLimits.minutes, 'minute')), ...obstacles] };
  }
  return { delayMs: Math.min(MAX_DELAY_MS, FIRST_DELAY_MS * 2 ** (stall.rounds - 1)) };
}

/** The first of each code, with those that need a person first. */
export function obstaclesOf(refusals: Refusal[]): Obstacle[] {
  const codes = [...new Set(refusals.map(({ code }) => code))];
  return codes
    .map((code) => refusals.find((refusal) => refusal.code === code)!)
    .sort((a, b) => +a.retryable - +b.retryable)
    .map(({ code, cause, remedy }) => ({ code, cause, remedy }));
}

function noProgress(span: string): Obstacle {
  return { code: 'NoProgress', cause: `No progress for ${span}.` };
}
