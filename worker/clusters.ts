import { checkAllowLists } from '../activities/common/allow-checks';
import { Cluster } from '../activities/common/cluster';
import type { AllowLists } from '../contract/allow-lists';
import { BulkLoadError } from '../lib/errors';
import { loadSettings, type Settings, type SettingsOptions } from '../lib/settings';

export type Connect = (settings: Settings, allow: AllowLists) => Cluster;

/** A worker's clusters by name. Settings are read at once, so that a mistake shows at start-up. */
export class Clusters {
  private readonly byName: Map<string, Cluster>;

  constructor(
    options: Record<string, SettingsOptions>,
    allow: AllowLists,
    connect: Connect = (...args) => new Cluster(...args),
  ) {
    this.byName = new Map(
      Object.entries(options).map(([name, settings]) => [
        name,
        connect(loadSettings(settings), checkAllowLists(allow)),
      ]),
    );
  }

  get(name: string | undefined): Cluster {
    const names = [...this.byName.keys()];
    const cluster = this.byName.get(name ?? (names.length === 1 ? names[0]! : 'default'));
    if (cluster) return cluster;
    throw new BulkLoadError('WrongCluster', {
      subject: `cluster ${name ?? 'default'}`,
      reason: 'the worker has no settings under this name',
      remedy: `Pass --cluster with one of: ${names.join(', ')}.`,
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.byName.values()].map((cluster) => cluster.close()));
  }
}
