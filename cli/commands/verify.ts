import { count } from '../../lib/text';
import { tell } from '../output/output';
import { maintainJob, type JobFlags } from '../session/act-on-job';

export function run(id: string, flags: JobFlags): Promise<number> {
  return maintainJob(id, flags, async (client, location) => {
    const found = await client.verify(id, location);
    for (const notice of found.notices) tell(`Note: ${notice}`);
    const text = `Table ${found.table} has the ${count(found.samples, 'sample cell')} of the load that finished at ${found.finishedAt}.`;
    return [{ outcome: 'verified', ...found }, text];
  });
}
