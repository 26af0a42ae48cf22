import { setMaxListeners } from 'node:events';
import { Interrupted } from '../output/output';

interface Interruption {
  signal: AbortSignal;
  /** Rejects with `Interrupted`. */
  happened: Promise<never>;
}

/** Catches the first SIGINT or SIGTERM. A second ends the process as usual. */
export function watchForInterruption(): Interruption {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const happened = new Promise<never>((_, reject) => {
    const onSignal = (name: Interrupted['signal']): void => {
      process.off('SIGINT', onSignal).off('SIGTERM', onSignal);
      const interrupted = new Interrupted(name);
      reject(interrupted);
      controller.abort(interrupted);
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  });
  happened.catch(() => undefined);
  return { signal: controller.signal, happened };
}
