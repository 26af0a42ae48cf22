import { limitOptions } from '../../contract/options';
import { valuesOf, type Flags } from '../options/flags';
import { actOnJob } from '../session/act-on-job';

export function run(id: string, flags: Flags): Promise<number> {
  return actOnJob(id, flags, async (client) => {
    await client.tune(id, valuesOf(limitOptions, flags));
    return [{ outcome: 'tuned' }, "The new limits hold from the load's next activity on."];
  });
}
