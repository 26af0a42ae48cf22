export { credentialsFor, fallbackRefused, simpleUser } from './kerberos';
export { hasSettings, loadSettings, readEntries, type SettingsOptions } from './load';
export { MAX_TIMEOUT_MS, Settings } from './settings';
export { Tls } from './tls';
