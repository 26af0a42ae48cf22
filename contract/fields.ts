import { invalidInput } from '../lib/errors';
import { shorten } from '../lib/text';

export const INPUT_SUBJECT = "the load's input";

/** The fields that a caller has set. Other languages send `null` for one that is left out. */
export function fieldsOf<Input>(input: Input): Input {
  if (typeof input === 'object' && input !== null && !Array.isArray(input)) {
    return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null)) as Input;
  }
  const reason =
    input === undefined
      ? 'there is none'
      : `${shorten(JSON.stringify(input), 100)} is not a JSON object`;
  const remedy = 'Pass one object, such as {"source": "/data/out", "table": "events"}.';
  throw invalidInput(INPUT_SUBJECT, reason, remedy);
}
