import { continueJob, type JobFlags } from '../session/act-on-job';

export function run(id: string, flags: JobFlags): Promise<number> {
  return continueJob(id, flags, (client) => client.resume(id));
}
