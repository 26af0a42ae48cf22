export { credentialsFor, fallbackRefused, simpleUser } from './kerberos';
export { hasSettings, loadSettings, readEntries, type SettingsOptions } from './load';
export { Settings } from './settings';
export { Tls } from './tls';
