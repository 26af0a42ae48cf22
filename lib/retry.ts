import { pause } from './abort';
import { Deadline } from './deadline';

const DELAYS_MS = [100, 500];
/** An attempt that took longer has waited for a silent server, which the next would do again. */
const PROMPT_MS = 2_000;

/**
 * Tries again after a fault in connecting that came at once, as when a server has hung up on us
 * during a stall of ours. Longer faults are the caller's to retry.
 */
export async function reconnecting<T>(
  attempt: () => Promise<T>,
  isTransient: (error: unknown) => boolean,
  signal: AbortSignal | undefined,
): Promise<T> {
  for (const delayMs of DELAYS_MS) {
    let wasPrompt = true;
    const deadline = new Deadline(PROMPT_MS, () => (wasPrompt = false));
    try {
      return await attempt();
    } catch (error) {
      if (!wasPrompt || !isTransient(error)) throw error;
    } finally {
      deadline.cancel();
    }
    await pause(delayMs, signal);
  }
  return attempt();
}
