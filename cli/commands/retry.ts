import { continueJob, type JobFlags } from '../session/act-on-job';

export function run(id: string, flags: JobFlags & { accept?: boolean }): Promise<number> {
  return continueJob(id, flags, (client) => client.retry(id, { accept: flags.accept }));
}
