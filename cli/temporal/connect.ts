import type { Client } from '@temporalio/client';
import { dataConverterOf } from './data-converter';
import { acquireEmbeddedTemporal } from '../embedded';
import { tell } from '../output/output';
import { unreachable, type TemporalTarget } from './settings';

/** A configured server, or a share in the embedded one. */
export interface Temporal extends TemporalTarget {
  description: string;
  release(): Promise<void>;
}

export async function acquireTemporal(configured: TemporalTarget | undefined): Promise<Temporal> {
  if (configured) {
    const description = `${configured.connectionOptions.address}, namespace ${configured.namespace}`;
    return { ...configured, description, release: () => Promise.resolve() };
  }
  const embedded = await acquireEmbeddedTemporal({ log: tell });
  return {
    connectionOptions: { address: embedded.address },
    namespace: embedded.namespace,
    description: `embedded, with its UI at ${embedded.uiUrl} while this runs`,
    release: () => embedded.release(),
  };
}

export async function connectClient(temporal: TemporalTarget): Promise<Client> {
  const { Client, Connection } = await import('@temporalio/client');
  const dataConverter = await dataConverterOf(temporal);
  const connection = await Connection.connect(temporal.connectionOptions).catch(
    (cause: unknown) => {
      throw unreachable(temporal, cause);
    },
  );
  return new Client({ connection, namespace: temporal.namespace, dataConverter });
}
