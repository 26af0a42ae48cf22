import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { assetPath } from './layout';

/** HBase and its Netty reach into these by reflection. */
const OPENED_PACKAGES = [
  'java.io',
  'java.lang',
  'java.lang.reflect',
  'java.nio',
  'java.util',
  'java.util.concurrent',
  'jdk.internal.misc',
  'jdk.internal.ref',
  'sun.nio.ch',
];

/** For a JVM that acts as `user`. A client logs warnings to standard error. */
export function jvmFlags(role: 'client' | 'daemon', user: string, confDir?: string): string[] {
  return [
    ...OPENED_PACKAGES.map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`),
    '-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true',
    '-Djava.net.preferIPv4Stack=true',
    '--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED',
    ...(confDir ? [`-Djava.security.krb5.conf=${path.join(confDir, 'krb5.conf')}`] : []),
    '-Dfile.encoding=UTF-8',
    // Hadoop's default paths are built from this property, not from HADOOP_USER_NAME.
    `-Duser.name=${user}`,
    `-Dlog4j.configuration=${pathToFileURL(assetPath(`log4j-${role}.properties`)).href}`,
  ];
}
