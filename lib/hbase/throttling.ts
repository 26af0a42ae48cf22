// Reading under an RPC quota. A throttled call has done nothing, and says when to try again.
import { pause } from '../abort';
import { BulkLoadError, hasCode } from '../errors';

const THROTTLED =
  /^RpcThrottlingException: .* - wait (?:(\d+)hrs?, )?(?:(\d+)mins?, )?(?:(\d+)sec[, ]*)?(?:(\d+)ms)?/;
const UNITS_MS = [3_600_000, 60_000, 1000, 1];
const MIN_WAIT_MS = 100;
/** For one call. Beyond this the quota is too small to be waited out. */
const MAX_WAIT_MS = 600_000;

/** Repeats a call for as long as the server asks for a reasonable wait. */
export async function withinQuota<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (let waitedMs = 0; ;) {
    try {
      return await call();
    } catch (error) {
      if (!hasCode(error, 'ServerBusy')) throw error;
      const asked = THROTTLED.exec(error.reason);
      if (!asked) throw error;
      const askedMs = UNITS_MS.reduce((ms, unit, i) => ms + unit * Number(asked[i + 1] ?? 0), 0);
      const waitMs = Math.max(MIN_WAIT_MS, askedMs);
      if ((waitedMs += waitMs) > MAX_WAIT_MS) {
        throw new BulkLoadError('QuotaExceeded', {
          subject: error.subject,
          reason: `a read quota holds back one read for over ${MAX_WAIT_MS / 60_000} minutes (${error.reason})`,
          remedy: 'Raise the throttle with set_quota in the HBase shell.',
        });
      }
      await pause(waitMs, signal);
    }
  }
}
