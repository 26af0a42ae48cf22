import { BulkLoadError } from '../../lib/errors';
import { HBaseClient, type OpenRegion } from '../../lib/hbase';

export function lost(): BulkLoadError {
  return new BulkLoadError('Unavailable', { subject: 'test', reason: 'no answer' });
}

type Fault = (
  send: () => Promise<boolean>,
  region: OpenRegion,
  files: { family: string; uri: string }[],
) => Promise<boolean>;

const waiting: Fault[] = [];

/** Replaces the next load call of the worker of `useLoads`. `send` makes the real one. */
export function atNextCall(fault: Fault): void {
  waiting.push(fault);
}

export function forgetFaults(): void {
  waiting.length = 0;
}

/** The real client, whose load calls meet the faults of `atNextCall`. */
export class FaultyHBase extends HBaseClient {
  override bulkLoad(region, token, call, signal) {
    const fault = waiting.shift();
    if (!fault) return super.bulkLoad(region, token, call, signal);
    const send = () => super.bulkLoad(region, token, call, new AbortController().signal);
    return fault(send, region, call.files);
  }
}

/** A promise that the test settles, to hold a step back. */
export function gate(): { opened: Promise<void>; open(): void } {
  let open!: () => void;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}
