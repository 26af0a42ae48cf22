import type { CommandClient } from '../../client/command-client';
import { acquireEmbeddedTemporal } from '../embedded';
import { dataConverterOf } from './data-converter';
import type { TemporalTarget } from './settings';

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
  const embedded = await acquireEmbeddedTemporal();
  return {
    connectionOptions: { address: embedded.address },
    namespace: embedded.namespace,
    description: `embedded, with its UI at ${embedded.uiUrl} while this runs`,
    release: () => embedded.release(),
  };
}

export async function connectClient(temporal: TemporalTarget): Promise<CommandClient> {
  const { CommandClient } = await import('../../client/command-client.js');
  const options = { namespace: temporal.namespace, dataConverter: await dataConverterOf(temporal) };
  return CommandClient.connect(temporal.connectionOptions, options);
}

/** For a command that asks a question and needs no worker. */
export async function withClient<T>(
  configured: TemporalTarget | undefined,
  work: (client: CommandClient, temporal: Temporal) => Promise<T>,
): Promise<T> {
  const temporal = await acquireTemporal(configured);
  try {
    return await work(await connectClient(temporal), temporal);
  } finally {
    await temporal.release();
  }
}
