// What a secure sandbox adds to the site files.
import path from 'node:path';
import { STORE_PASSWORD, storesOf } from './certificates';
import { keytabOf, principalOf, REALM } from './kerberos-realm';
import { USERS, type Layout } from './layout';
import type { Properties, SiteFiles } from './properties';

const ACCESS_CONTROLLER = 'org.apache.hadoop.hbase.security.access.AccessController';
const TOKEN_PROVIDER = 'org.apache.hadoop.hbase.security.token.TokenProvider';

export function secureSite(layout: Layout): SiteFiles {
  const login = (prefix: string, user: string): Properties => ({
    [`${prefix}.kerberos.principal`]: `${user}/_HOST@${REALM}`,
    [`${prefix}.keytab.file`]: keytabOf(layout, user),
  });
  const spnego = (prefix: string): Properties => ({
    [`${prefix}.kerberos.principal`]: principalOf('HTTP'),
    [`${prefix}.kerberos.keytab`]: keytabOf(layout, 'HTTP'),
  });
  const stores = (prefix: string): Properties =>
    Object.fromEntries(
      Object.entries(storesOf(layout)).flatMap(([kind, file]) => [
        [`${prefix}.${kind}.location`, file],
        [`${prefix}.${kind}.password`, STORE_PASSWORD],
      ]),
    );
  return {
    'core-site.xml': {
      'hadoop.security.authentication': 'kerberos',
      'hadoop.http.authentication.type': 'kerberos',
      'hadoop.http.authentication.signature.secret.file': path.join(layout.dataDir, 'secret'),
      ...spnego('hadoop.http.authentication'),
    },
    'hdfs-site.xml': {
      ...login('dfs.namenode', USERS.hdfs),
      ...login('dfs.datanode', USERS.hdfs),
      ...spnego('dfs.web.authentication'),
      'dfs.block.access.token.enable': true,
      // These two let a DataNode do without privileged ports.
      'dfs.data.transfer.protection': 'authentication',
      'dfs.http.policy': 'HTTPS_ONLY',
    },
    'hbase-site.xml': {
      'hbase.security.authentication': 'kerberos',
      'hbase.security.authorization': true,
      ...login('hbase.master', USERS.hbase),
      ...login('hbase.regionserver', USERS.hbase),
      // Each client picks one of these, and whether to use TLS.
      'hbase.rpc.protection': 'authentication,integrity,privacy',
      'hbase.server.netty.tls.enabled': true,
      'hbase.server.netty.tls.supportplaintext': true,
      ...stores('hbase.rpc.tls'),
      'hbase.coprocessor.master.classes': ACCESS_CONTROLLER,
      'hbase.coprocessor.regionserver.classes': ACCESS_CONTROLLER,
      'hbase.coprocessor.region.classes': `${ACCESS_CONTROLLER},${TOKEN_PROVIDER}`,
    },
    'httpfs-site.xml': {
      'httpfs.ssl.enabled': true,
      'httpfs.authentication.type': 'kerberos',
      ...spnego('httpfs.authentication'),
      'httpfs.hadoop.authentication.type': 'kerberos',
      'httpfs.hadoop.authentication.kerberos.principal': principalOf(USERS.hdfs),
      'httpfs.hadoop.authentication.kerberos.keytab': keytabOf(layout, USERS.hdfs),
    },
    'ssl-server.xml': {
      ...stores('ssl.server'),
      'ssl.server.keystore.keypassword': STORE_PASSWORD,
    },
    'ssl-client.xml': {
      'ssl.client.truststore.location': storesOf(layout).truststore,
      'ssl.client.truststore.password': STORE_PASSWORD,
    },
  };
}
