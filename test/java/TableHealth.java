import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.MetaTableAccessor;
import org.apache.hadoop.hbase.ServerName;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.Admin;
import org.apache.hadoop.hbase.client.RegionInfo;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.CommonFSUtils;

/** Whether HBase can go on with a table after a load. */
final class TableHealth {
  private static final long POLL_MS = 400;
  /** A request is dropped if it meets another compaction or a closing region. */
  private static final long FIRST_REPEAT_MS = 6_000;

  private final Admin admin;
  private final TableName name;
  private final Path tableDir;
  private final FileSystem fs;
  private final long deadline;

  TableHealth(Admin admin, TableName name, FileSystem fs, long timeoutMs) throws IOException {
    this.admin = admin;
    this.name = name;
    this.tableDir = CommonFSUtils.getTableDir(CommonFSUtils.getRootDir(admin.getConfiguration()), name);
    this.fs = fs;
    this.deadline = System.currentTimeMillis() + timeoutMs;
  }

  /** Waits until the regions cover every row, and a RegionServer says of each that it serves it. */
  void awaitOnline() throws Exception {
    for (List<String> problems; !(problems = regionProblems()).isEmpty(); ) pause("Not online: " + problems);
  }

  private List<String> regionProblems() {
    List<String> problems = new ArrayList<>();
    try {
      Set<String> served = new HashSet<>();
      for (ServerName server : admin.getRegionServers()) {
        for (RegionInfo region : admin.getRegions(server)) served.add(region.getEncodedName());
      }
      byte[] next = {};
      for (RegionInfo region : regions()) {
        if (!served.contains(region.getEncodedName())) problems.add(region.getRegionNameAsString());
        if (!Bytes.equals(next, region.getStartKey())) problems.add("the rows from " + Bytes.toStringBinary(next));
        next = region.getEndKey();
      }
      if (next.length > 0 || served.isEmpty()) problems.add("the rows from " + Bytes.toStringBinary(next));
    } catch (IOException outage) {
      problems.add(outage.toString());
    }
    return problems;
  }

  /** Compacts until every file that the table had has left its directory, those of split regions too. */
  void compactAndArchive() throws Exception {
    List<Path> left = files();
    long nextRequest = 0;
    for (long repeatMs = FIRST_REPEAT_MS; !left.isEmpty(); ) {
      if (System.currentTimeMillis() > nextRequest) {
        left.retainAll(files());
        requestCompactions(left);
        nextRequest = System.currentTimeMillis() + repeatMs;
        repeatMs += repeatMs / 4;
      }
      pause("Not compacted and archived: " + left);
      while (!left.isEmpty() && !fs.exists(left.get(0))) left.remove(0);
    }
  }

  private void requestCompactions(List<Path> files) throws IOException {
    Set<String> holders = new HashSet<>();
    for (Path file : files) holders.add(file.getParent().getParent().getName());
    for (RegionInfo region : regions()) {
      if (holders.remove(region.getEncodedName())) admin.majorCompactRegion(region.getRegionName());
    }
    // The janitor archives a split or merged region once nothing refers to its files.
    if (!holders.isEmpty()) admin.runCatalogJanitor();
  }

  private List<RegionInfo> regions() throws IOException {
    return MetaTableAccessor.getTableRegions(admin.getConnection(), name, true);
  }

  private List<Path> files() throws IOException {
    List<Path> files = new ArrayList<>();
    for (Path region : directoriesIn(tableDir)) {
      for (Path family : directoriesIn(region)) {
        for (FileStatus file : children(family)) if (file.isFile()) files.add(file.getPath());
      }
    }
    return files;
  }

  /** Without those that hold HBase's own records. */
  private List<Path> directoriesIn(Path dir) throws IOException {
    return children(dir).stream()
        .filter(child -> child.isDirectory() && !child.getPath().getName().contains("."))
        .map(FileStatus::getPath)
        .toList();
  }

  private List<FileStatus> children(Path dir) throws IOException {
    try {
      return List.of(fs.listStatus(dir));
    } catch (FileNotFoundException archivedMeanwhile) {
      return List.of();
    }
  }

  private void pause(String complaint) throws Exception {
    if (System.currentTimeMillis() > deadline) throw new TimeoutException(complaint);
    Thread.sleep(POLL_MS);
  }
}
