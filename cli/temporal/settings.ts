import { fromTomlProfile, toClientOptions, type ClientConnectConfig } from '@temporalio/envconfig';
// The package's own entry point drops a profile's codec server.
import { tomlLoadClientConfigProfile } from '@temporalio/envconfig/lib/envconfig-toml';
import { invalidInput, invalidSettings, messageOf } from '../../lib/errors';
import type { ConverterSettings } from './data-converter';
import type { Flags } from '../options/flags';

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
export function configuredTemporal(flags: Flags): TemporalTarget | undefined {
  const { connectionOptions, namespace = 'default', codecServer } = readProfile(flags.profile);
  const { address } = connectionOptions;
  const { dataConverter: converterFile } = flags;
  const target = { namespace, codecServer, converterFile };
  if (address) return { ...target, connectionOptions: { ...connectionOptions, address } };
  if (converterFile === undefined) return undefined;
  const reason = 'it is for a Temporal service, and no address is set';
  throw invalidInput('--data-converter', reason, 'Set TEMPORAL_ADDRESS, or leave it out.');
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
