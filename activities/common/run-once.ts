import type { TaskRef } from '../../contract/activities';
import type { RoundLog } from '../journal';

/** Does a task unless it is done, and returns the outcome that stands, whoever published it. */
export async function runOnce<Task extends object, T extends Task, Outcome extends object>(
  log: RoundLog<{ tasks: unknown[] }, Task, Outcome>,
  ref: TaskRef,
  work: (task: T) => Promise<NoInfer<Outcome>>,
): Promise<Outcome> {
  const slot = log.outcome(ref);
  const [finished, task] = await Promise.all([slot.read(), log.readTask<T>(ref)]);
  if (finished) return finished;
  try {
    return await slot.publish(await work(task));
  } catch (error) {
    // A task's files move on once it has an outcome, from under any attempt that is still going.
    const overtaken = await slot.read().catch(() => undefined);
    if (overtaken) return overtaken;
    throw error;
  }
}
