import { BulkLoadError } from '../lib/errors';
import { shorten } from '../lib/text';

export const INPUT_SUBJECT = "the load's input";

/** The fields that a caller has set. Other languages send `null` for one that is left out. */
export function fieldsOf<Input>(input: Input): Input {
  if (typeof input === 'object' && input !== null && !Array.isArray(input)) {
    return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)) as Input;
  }
  throw new BulkLoadError('InvalidInput', {
    subject: INPUT_SUBJECT,
    reason:
      input === undefined
        ? 'there is none'
        : `${shorten(JSON.stringify(input), 100)} is not a JSON object`,
    remedy: 'Pass one object, such as {"source": "/data/out", "table": "events"}.',
  });
}
