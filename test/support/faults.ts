import { vi } from 'vitest';
import { BulkLoadError } from '../../lib/errors';
import { HBase, type OpenRegion } from '../../lib/hbase';

const { bulkLoad } = HBase.prototype;

export function lost(): BulkLoadError {
  return new BulkLoadError('Unavailable', { subject: 'test', reason: 'no answer' });
}

type Fault = (
  send: () => Promise<boolean>,
  region: OpenRegion,
  files: { family: string; uri: string }[],
) => Promise<boolean>;

/** Replaces the next load call of a worker in this process. `send` makes the real one. */
export function atNextCall(fault: Fault): void {
  vi.spyOn(HBase.prototype, 'bulkLoad').mockImplementationOnce(function (region, token, call) {
    const send = () => bulkLoad.call(this, region, token, call, new AbortController().signal);
    return fault(send, region, call.files);
  });
}

/** A promise that the test settles, to hold a step back. */
export function gate(): { opened: Promise<void>; open(): void } {
  let open!: () => void;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}
