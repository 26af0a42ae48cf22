import { ApplicationFailure } from '@temporalio/workflow';
import { messageOf } from '../lib/errors';
import { fieldsOf } from '../contract/fields';

/** Only sees that it is an object. The first activity checks its fields. */
export function argumentOf<Input>(given: Input): Input {
  try {
    return fieldsOf(given);
  } catch (error) {
    throw ApplicationFailure.nonRetryable(messageOf(error), 'InvalidInput');
  }
}
