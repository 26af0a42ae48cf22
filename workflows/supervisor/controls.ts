import {
  ApplicationFailure,
  defineSignal,
  defineUpdate,
  log,
  setHandler,
} from '@temporalio/workflow';
import { problemInLimits, withLimits } from '../../contract/limits';
import type { LoadLimits, RetryOptions } from '../../contract/types';

/** What operators have asked of a load. */
export interface Controls {
  limits: Required<LoadLimits>;
  paused: boolean;
  /** Ends a wait. */
  retry: boolean;
  /** Holds until a new round has been planned with it. */
  unpark: boolean;
  /** Holds until no file is left to confirm, or the load is stuck again. */
  accept: boolean;
}

/**
 * Each message is both a signal, which can be sent while no worker runs, and an update, which is
 * answered. No handler waits, so none is ever left unfinished.
 */
export function handleMessages(controls: Controls, onChange: () => void): void {
  function on<A>(
    name: string,
    apply: (argument: A) => void,
    problemIn?: (argument: A) => string | undefined,
  ): void {
    const handler = (argument: A): void => {
      const problem = problemIn?.(argument);
      if (problem) return log.warn(`Ignoring ${name}: ${problem}`);
      apply(argument);
      onChange();
    };
    const validator = (argument: A): void => {
      const problem = problemIn?.(argument);
      if (problem) throw ApplicationFailure.nonRetryable(`${name}: ${problem}.`, 'InvalidInput');
    };
    setHandler(defineSignal<[A]>(name), handler);
    setHandler(defineUpdate<void, [A]>(name), handler, { validator });
  }

  on('pause', () => (controls.paused = true));
  on('resume', () => {
    controls.unpark ||= controls.paused;
    controls.paused = false;
  });
  on<RetryOptions | undefined>('retry', (options) => {
    controls.retry = controls.unpark = true;
    controls.accept ||= options?.accept === true;
  });
  on<LoadLimits>(
    'tune',
    (limits) => (controls.limits = withLimits(controls.limits, limits)),
    problemInLimits,
  );
}
