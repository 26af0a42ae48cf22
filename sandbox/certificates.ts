import path from 'node:path';
import { SECURE_HOST, type Layout } from './layout';
import { requireTool } from './tools';

/** It protects nothing: whoever can read the stores can read the site files. */
export const STORE_PASSWORD = 'sandbox';

export function storesOf({ confDir }: Layout): Record<'keystore' | 'truststore', string> {
  return {
    keystore: path.join(confDir, 'keystore.jks'),
    truststore: path.join(confDir, 'truststore.jks'),
  };
}

/** One self-signed certificate, which servers and clients all present and trust. */
export async function createCertificate(layout: Layout): Promise<void> {
  const { keystore, truststore } = storesOf(layout);
  const pem = path.join(layout.confDir, 'certificate.pem');
  const keytool = (store: string, ...args: string[]): Promise<void> =>
    requireTool('keytool', [
      ...args,
      ...['-keystore', store, '-storetype', 'JKS', '-storepass', STORE_PASSWORD],
      ...['-alias', 'sandbox', '-noprompt'],
    ]);
  await keytool(
    keystore,
    ...['-genkeypair', '-keyalg', 'RSA', '-validity', '3650', '-keypass', STORE_PASSWORD],
    ...['-dname', `CN=${SECURE_HOST}`, '-ext', `san=dns:${SECURE_HOST}`],
  );
  await keytool(keystore, '-exportcert', '-rfc', '-file', pem);
  await keytool(truststore, '-importcert', '-file', pem);
}
