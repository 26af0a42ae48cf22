// A mapper is a function, so it runs on the worker's own thread. Only V8 can stop one that does not
// return, which it does for whatever a script with a time limit calls.
import { isAsyncFunction } from 'node:util/types';
import { createContext, Script } from 'node:vm';
import { BulkLoadError, invalidInput } from '../errors';
import type { Settings } from '../settings';
import type { Mapper } from './mapper';

const TIMEOUT_KEY = 'hbase.bulkload.import.mapper.timeout';
/** No heartbeat is sent meanwhile, and after 15 s Temporal gives the task to another worker. */
const DEFAULT_TIMEOUT_MS = 10_000;
const MAX_TIMEOUT_MS = 3_600_000;
/** A time limit costs a thread, so one covers all the records that are begun in this long. */
const TURN_MS = 20;

let stage: { script: Script; globals: { turn?: () => void } } | undefined;

/** Calls a mapper in short turns, and gives it up if it hangs. */
export class MapperRunner {
  private hang: BulkLoadError | undefined;
  private hasReturned = false;

  constructor(
    private readonly name: string,
    readonly mapper: Mapper,
  ) {
    if (isAsyncFunction(mapper)) {
      const remedy = 'Make it synchronous, and fetch what it needs when its module is loaded.';
      throw invalidInput(`mapper ${name}`, 'it is an async function', remedy);
    }
  }

  /**
   * Repeats `mapOne` for one turn, or until it returns false.
   * @param where names the record that is being mapped
   */
  takeTurn(settings: Settings, mapOne: () => boolean, where: () => string): void {
    if (this.hang) throw this.hang;
    const timeoutMs = settings.getBetween(TIMEOUT_KEY, DEFAULT_TIMEOUT_MS, 1, MAX_TIMEOUT_MS);
    const startMs = performance.now();
    const hasEnded = runWithin(Math.ceil(timeoutMs) + TURN_MS, () => {
      while (mapOne()) {
        this.hasReturned = true;
        if (performance.now() - startMs > TURN_MS) return;
      }
    });
    if (hasEnded) return;
    const subject = `mapper ${this.name}`;
    const spentMs = performance.now() - startMs;
    // The limit strikes late when the process was suspended, as by Ctrl-Z.
    if (this.hasReturned && spentMs > timeoutMs + 2000) {
      const reason = `the worker stood still for ${Math.round(spentMs / 1000)} s at ${where()}`;
      const remedy = 'If it was not suspended, look for a call in the mapper that blocks.';
      throw new BulkLoadError('Unavailable', { subject, reason, remedy });
    }
    // It may have left a table of its own half filled, and would then give wrong cells.
    throw (this.hang = new BulkLoadError('NoProgress', {
      subject,
      reason: `it did not return within ${timeoutMs / 1000} s for ${where()}, so the worker stopped it and will not call it again`,
      remedy: `Fix the mapper, or raise the worker's ${TIMEOUT_KEY} if it is only slow. Then restart the worker, or run the command again.`,
    }));
  }
}

/** False if the time ran out. No `catch` or `finally` within `turn` runs then. */
function runWithin(timeoutMs: number, turn: () => void): boolean {
  const { script, globals } = (stage ??= {
    script: new Script('turn()'),
    globals: createContext(),
  });
  globals.turn = turn;
  try {
    script.runInContext(globals, { timeout: timeoutMs, displayErrors: false });
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return false;
    throw error;
  } finally {
    globals.turn = undefined;
  }
}
