import { Option } from 'commander';

/** What kind of cluster `sandbox up` and `demo` start. */
export const sandboxModeOptions = (): Option[] => [
  new Option('--secure', "Kerberos, TLS and HBase's access control; needs MIT's KDC"),
  new Option('--ha', 'two NameNodes, two Masters and three ZooKeeper members'),
  new Option('--httpfs', 'also run an HttpFS gateway'),
  new Option('--standalone', 'HBase alone, with its root directory on the local disk'),
  new Option('--hbase <version>', 'such as 2.4.18, 2.5.13 or 3.0.0-alpha-4 (default: 2.6.4)'),
];
