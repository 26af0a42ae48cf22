import { hasPoller } from '../../client/status';
import { BulkLoadError, messageOf } from '../../lib/errors';
import { Cluster, type StepContext } from '../../activities/common/cluster';
import * as health from '../doctor/checks';
import { loadSettings } from '../../lib/settings';
import { canonicalTableName } from '../../lib/table-name';
import {
  settingsOptions,
  type ClusterFlags,
  type JsonFlag,
  type TemporalFlags,
} from '../options/options';
import { EXIT, print, printJson } from '../output/output';
import { acquireTemporal, connectClient } from '../temporal/connect';
import { configuredTemporal } from '../temporal/settings';

/** In place of the minute that a load gives a server. */
const SHORT_DEADLINES = {
  'hbase.rpc.timeout': '3000',
  'hbase.bulkload.webhdfs.timeout.ms': '5000',
};

interface Flags extends ClusterFlags, TemporalFlags, JsonFlag {
  taskQueue: string;
  workDir?: string;
}

interface Check {
  name: string;
  outcome: 'ok' | 'failed' | 'skipped';
  /** What was seen; or the cause and the remedy. */
  detail: string;
}

export async function run(table: string | undefined, flags: Flags): Promise<number> {
  const doctor = new Doctor(flags);
  await doctor.examineTemporal();
  await doctor.examineCluster(table && canonicalTableName(table));
  if (flags.json) printJson({ checks: doctor.checks });
  return doctor.checks.some(({ outcome }) => outcome === 'failed') ? EXIT.failed : EXIT.ok;
}

class Doctor {
  readonly checks: Check[] = [];

  constructor(private readonly flags: Flags) {}

  async examineTemporal(): Promise<void> {
    const { taskQueue } = this.flags;
    let polled: boolean | undefined;
    await this.check('Temporal', [], async () => {
      const configured = configuredTemporal(this.flags);
      const temporal = await acquireTemporal(configured);
      try {
        const client = await connectClient(temporal);
        if (!configured) return 'no address is set, and the embedded server works';
        polled = await hasPoller(client, taskQueue).catch((cause: unknown) => {
          throw new BulkLoadError('InvalidSettings', {
            subject: `Temporal namespace ${temporal.namespace}`,
            reason: messageOf(cause),
            remedy: 'Check TEMPORAL_NAMESPACE and the credentials.',
          });
        });
        return temporal.description;
      } finally {
        await temporal.release();
      }
    });
    await this.check('Worker', ['Temporal'], () => {
      if (polled === undefined) return 'each command runs its own';
      if (polled) return `one has polled task queue ${taskQueue} within the last minutes`;
      const remedy = 'Start hbase-bulkload worker, or pass the --task-queue that yours serves.';
      throw new BulkLoadError('Unavailable', {
        subject: `task queue ${taskQueue}`,
        reason: 'no worker polls it',
        remedy,
      });
    });
  }

  async examineCluster(table: string | undefined): Promise<void> {
    const { workDir } = this.flags;
    let context: StepContext | undefined;
    await this.check('Settings', [], () => {
      const { confDirs, overrides } = settingsOptions(this.flags);
      const { user } = loadSettings({ confDirs, overrides });
      const cluster = new Cluster(
        loadSettings({ confDirs, overrides: { ...SHORT_DEADLINES, ...overrides } }),
      );
      context = { cluster, signal: new AbortController().signal, report: () => undefined };
      return `acting as user ${user}`;
    });
    await this.check('ZooKeeper', ['Settings'], () => health.checkRegistry(context!));
    await this.check('HBase', ['ZooKeeper'], () => health.checkHBase(context!));
    await this.check('WebHDFS', ['Settings'], () => health.checkWebHdfs(context!));
    await this.check('Permissions', ['WebHDFS'], () =>
      health.checkWorkDirAccess(context!, workDir),
    );
    await this.check('DataNodes', ['Permissions'], () => health.checkDataNodes(context!, workDir));
    if (table)
      await this.check('Table', ['HBase', 'WebHDFS'], () =>
        health.checkTableAccess(context!, table),
      );
    await context?.cluster.close();
  }

  /** Prints each outcome as it comes, so that a slow check shows by its absence. */
  private async check(
    name: string,
    needs: string[],
    probe: () => Promise<string> | string,
  ): Promise<void> {
    const lacking = this.checks.find((c) => needs.includes(c.name) && c.outcome !== 'ok');
    let check: Check = { name, outcome: 'skipped', detail: `needs ${lacking?.name}` };
    try {
      if (!lacking) check = { name, outcome: 'ok', detail: await probe() };
    } catch (error) {
      const remedy = error instanceof BulkLoadError && error.retryable && !error.remedy;
      const detail =
        messageOf(error) +
        (remedy ? ' Check that it is running, and can be reached from here.' : '');
      check = { name, outcome: 'failed', detail };
    }
    this.checks.push(check);
    if (!this.flags.json) print(`${check.outcome.padEnd(8)} ${name.padEnd(12)} ${check.detail}`);
  }
}
