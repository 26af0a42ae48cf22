import { credentialsFor, MAX_TIMEOUT_MS, simpleUser, Tls, type Settings } from '../../settings';
import { parseAuthority, type Address } from './address';
import { FALLBACK_KEY } from './authentication';
import { DEFAULT_TIMEOUT_MS, type HdfsOptions } from './hdfs';

const TIMEOUT_KEY = 'hbase.bulkload.webhdfs.timeout.ms';
const GATEWAY_KEY = 'hbase.bulkload.httpfs.url';
const GATEWAY_PORT = 14000;
const GATEWAY_URL = /^(https?):\/\/([^/]+)((?:\/[\w.~%+@:=-]+)*?)(?:\/webhdfs\/v1)?\/?$/i;

/** What the settings say of every connection to an HDFS. */
export function connectionOptions(settings: Settings): Omit<HdfsOptions, 'nameNodes'> {
  const credentials = credentialsFor(settings, 'hadoop');
  const usesKeystore = settings.getBoolean('hadoop.ssl.require.client.cert', false);
  const verifiesHostNames =
    settings.get('hadoop.ssl.hostname.verifier')?.toUpperCase() !== 'ALLOW_ALL';
  return {
    timeoutMs: settings.getBetween(TIMEOUT_KEY, DEFAULT_TIMEOUT_MS, 1, MAX_TIMEOUT_MS),
    user: simpleUser(settings),
    kerberos: credentials && { credentials, mayFallBack: settings.getBoolean(FALLBACK_KEY, false) },
    tls: new Tls(settings, 'ssl.client', { verifiesHostNames, usesKeystore }),
  };
}

/** The HttpFS servers that stand before HBase's HDFS, if any. */
export function gatewaysOf(settings: Settings): Address[] | undefined {
  const gateways = settings.getList(GATEWAY_KEY).map((url) => {
    const [, scheme, text = '', basePath] = GATEWAY_URL.exec(url) ?? [];
    const authority = parseAuthority(text);
    if (!authority)
      throw settings.invalid(GATEWAY_KEY, 'a list of URLs such as https://HOST:14000');
    const { host, port = GATEWAY_PORT } = authority;
    return { host, port, tls: /s$/i.test(scheme!), basePath };
  });
  return gateways.length > 0 ? gateways : undefined;
}
