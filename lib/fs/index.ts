export { FileSystems, locateLocal, type Location } from './file-systems';
export { Hdfs } from './hdfs/hdfs';
export { LocalFileSystem } from './local/local';
export type { FileStatus, ReadableFileSystem, WritableFileSystem } from './types';
