import { Option } from 'commander';
import { positiveInteger } from './options';

/** What kind of cluster `sandbox up` and `demo` start. */
export const sandboxModeOptions = (): Option[] => [
  new Option('--secure', "Kerberos, TLS and HBase's access control; needs MIT's KDC"),
  new Option('--ha', 'two NameNodes, two Masters and three ZooKeeper members'),
  new Option('--httpfs', 'also run an HttpFS gateway'),
  new Option('--standalone', 'HBase alone, with its root directory on the local disk'),
  new Option('--datanodes <n>', 'from 1 to 5, with up to three replicas (default: 1)').argParser(
    positiveInteger,
  ),
  new Option('--stock-waits', "HBase's and HDFS's own timeouts, not the shortened ones"),
  new Option('--hbase <version>', 'such as 2.4.18, 2.5.13 or 3.0.0-alpha-4 (default: 2.6.4)'),
];
