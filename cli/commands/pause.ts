import type { Flags } from '../options/flags';
import { actOnJob } from '../session/act-on-job';

export function run(id: string, flags: Flags): Promise<number> {
  return actOnJob(id, flags, async (client) => {
    await client.pause(id);
    return [{ outcome: 'pausing' }, 'The load will pause when its running activities have ended.'];
  });
}
