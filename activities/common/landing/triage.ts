// Decides what becomes of a file or a batch that cannot be taken.
import type { FileReport } from '../../../contract/types';
import { journalName, type KnownFile, type SetAside } from '../../journal';
import type { OpenContext } from '../job/open-job';
import type { Landing } from './landing';
import { isMovable, runFolder } from './move-away';
import { toQuarantine, type Places } from './quarantine';

/**
 * - `file`: no option would make it fit.
 * - `file or options`: it counts as the file's fault once the same options have loaded anything.
 * - `cluster`: as with a permission, or a family that the table lacks.
 */
export type Blame = 'file' | 'file or options' | 'cluster';

export const MAY_BE_OPTIONS =
  'It is not moved to quarantine, because this job has loaded nothing yet, so its options may be wrong.';

const WITH_QUARANTINE = 'With --quarantine, the others go on without it.';

export class Triage {
  readonly setAside: SetAside = { empty: [], bad: [] };
  /** Present with a quarantine. */
  readonly places: Places | undefined;
  private readonly left: string[] = [];

  constructor(
    private readonly context: OpenContext,
    { root, quarantine, dirMode }: Landing,
    readonly isProven: boolean,
  ) {
    const folder = runFolder(new Date().toISOString(), journalName(context.history.next.number));
    this.places =
      quarantine === undefined
        ? undefined
        : { from: root.uri, to: `${quarantine}/${folder}`, dirMode };
  }

  get hasAny(): boolean {
    return this.setAside.bad.length + this.setAside.empty.length > 0;
  }

  add(file: KnownFile, reason: string, blame: Blame): void {
    const { places } = this;
    if (blame === 'cluster') this.leave(reason);
    else if (!places) this.context.findings.problems.push(`${reason} ${WITH_QUARANTINE}`);
    else if (blame !== 'file' && !this.isProven) this.left.push(`${reason} ${MAY_BE_OPTIONS}`);
    else if (!isMovable(file.name)) this.leave(`${reason} Its name is too long to be moved.`);
    else this.setAside.bad.push(toQuarantine(places, file, reason));
  }

  leave(reason: string): void {
    this.left.push(reason);
  }

  /** What stays in the directory holds nothing else up. It fails the turn that has nothing else to do. */
  reportLeft(hasOtherWork: boolean, dryRun = false): void {
    const { problems, notices } = this.context.findings;
    if (!hasOtherWork && !this.hasAny) for (const reason of this.left) problems.push(reason);
    else if (dryRun) notices.push(...this.left.slice(0, 1));
  }
}

export function reportsOf({ bad, empty }: SetAside, isPlan = false): FileReport[] {
  const report = ({ name, sizeBytes }: KnownFile, reason: string): FileReport => ({
    path: name,
    outcome: 'skipped',
    sizeBytes,
    reason,
  });
  return [
    ...bad.map((file) =>
      report(file, `${isPlan ? 'would go to' : 'in'} quarantine: ${file.reason}`),
    ),
    ...empty.map((file) => report(file, 'it has no cells')),
  ];
}
