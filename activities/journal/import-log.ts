import type { ImportHead, ImportOutcome, ImportRules, ImportTask } from './import-records';
import { RoundLog } from './round-log';

/** The rounds that turn an import's text into HFiles. Its directory also holds runs and uploads. */
export class ImportLog extends RoundLog<ImportHead, ImportTask, ImportOutcome> {
  /** A copy of the plan's, so that no task has to read the list of all files. */
  readonly rules = this.slot<ImportRules>('rules.json');
}
