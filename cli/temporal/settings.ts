import { fromTomlProfile, toClientOptions, type ClientConnectConfig } from '@temporalio/envconfig';
// The package's own entry point drops a profile's codec server.
import { tomlLoadClientConfigProfile } from '@temporalio/envconfig/lib/envconfig-toml';
import { BulkLoadError, invalidInput, invalidSettings, messageOf } from '../../lib/errors';
import type { ConverterSettings } from './data-converter';
import type { TemporalFlags } from '../options/options';

/** Variables that the temporal command reads and the SDK does not. They win over the SDK's own. */
const SDK_NAMES = {
  TEMPORAL_TLS_CERT: 'TEMPORAL_TLS_CLIENT_CERT_PATH',
  TEMPORAL_TLS_CERT_DATA: 'TEMPORAL_TLS_CLIENT_CERT_DATA',
  TEMPORAL_TLS_KEY: 'TEMPORAL_TLS_CLIENT_KEY_PATH',
  TEMPORAL_TLS_KEY_DATA: 'TEMPORAL_TLS_CLIENT_KEY_DATA',
  TEMPORAL_TLS_CA: 'TEMPORAL_TLS_SERVER_CA_CERT_PATH',
  TEMPORAL_TLS_CA_DATA: 'TEMPORAL_TLS_SERVER_CA_CERT_DATA',
};

export interface TemporalTarget extends ConverterSettings {
  connectionOptions: ClientConnectConfig['connectionOptions'] & { address: string };
}

/** The Temporal server that the environment or profile names, if it names one. */
export function configuredTemporal(flags: TemporalFlags): TemporalTarget | undefined {
  const { connectionOptions, namespace = 'default', codecServer } = readProfile(flags.profile);
  const { address } = connectionOptions;
  const { dataConverter: converterFile } = flags;
  if (address) {
    return {
      connectionOptions: { ...connectionOptions, address },
      namespace,
      codecServer,
      converterFile,
    };
  }
  if (converterFile === undefined) return undefined;
  throw invalidInput(
    '--data-converter',
    'it is for a Temporal service, and no address is set',
    'Set TEMPORAL_ADDRESS, or leave it out.',
  );
}

function readProfile(
  profile: string | undefined,
): ClientConnectConfig & Pick<ConverterSettings, 'codecServer'> {
  const env = { ...process.env } as Record<string, string>;
  for (const [name, sdkName] of Object.entries(SDK_NAMES)) if (env[name]) env[sdkName] = env[name];
  try {
    const toml = tomlLoadClientConfigProfile({ profile, overrideEnvVars: env });
    return { ...toClientOptions(fromTomlProfile(toml)), codecServer: toml.codec };
  } catch (cause) {
    const remedy = 'Check the TEMPORAL_* variables and the profile.';
    throw invalidSettings('Temporal settings', messageOf(cause), remedy, cause);
  }
}

export function unreachable({ connectionOptions }: TemporalTarget, cause: unknown): BulkLoadError {
  return new BulkLoadError('Unavailable', {
    subject: `Temporal at ${connectionOptions.address}`,
    reason: `cannot connect (${messageOf(cause)})`,
    remedy: 'Check TEMPORAL_ADDRESS and the TLS settings, and that the server is running.',
    cause,
  });
}
