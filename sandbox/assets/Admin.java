import java.io.IOException;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.ha.HAServiceProtocol;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.client.Connection;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.security.access.Permission;
import org.apache.hadoop.hbase.security.access.UserPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction;
import org.apache.hadoop.hdfs.tools.DFSHAAdmin;
import org.apache.hadoop.hdfs.tools.NNHAServiceTarget;
import org.apache.hadoop.security.SecurityUtil;
import org.apache.hadoop.security.UserGroupInformation;

/** What a superuser does for the sandbox. It runs from source. */
public final class Admin {
  private static final int TIMEOUT_MS = 60_000;
  private static final int POLL_MS = 250;
  private static final HAServiceProtocol.StateChangeRequestInfo BY_USER =
      new HAServiceProtocol.StateChangeRequestInfo(HAServiceProtocol.RequestSource.REQUEST_BY_USER);

  private final Configuration conf = HBaseConfiguration.create(new HdfsConfiguration());

  public static void main(String[] args) throws Exception {
    List<String> operands = List.of(args).subList(1, args.length);
    switch (args[0]) {
      case "prepare" -> new Admin("dfs.namenode").prepare(operands);
      case "activate" -> new Admin("dfs.namenode").activate(operands.get(0));
      case "observe" -> new Admin("dfs.namenode").nameNode(operands.get(0)).transitionToObserver(BY_USER);
      case "grant" -> new Admin("hbase.master").grant(operands.get(0));
      default -> throw new IllegalArgumentException("Unknown command " + args[0]);
    }
    System.out.println("The command is done");
    System.exit(0);
  }

  /** Acts as the daemon whose keys have this prefix. */
  private Admin(String daemon) throws IOException {
    conf.setInt("ipc.client.connect.max.retries", 0);
    SecurityUtil.login(conf, daemon + ".keytab.file", daemon + ".kerberos.principal", "localhost");
  }

  /** Sees to it that a NameNode is active, and gives each user a home. The first owns /hbase. */
  private void prepare(List<String> users) throws Exception {
    boolean isActive = nameNodes().length == 0;
    for (String id : nameNodes()) {
      isActive |= nameNode(id).getServiceStatus().getState() == HAServiceProtocol.HAServiceState.ACTIVE;
    }
    if (!isActive) activate(nameNodes()[0]);

    DistributedFileSystem fs = (DistributedFileSystem) FileSystem.get(conf);
    // A restarted NameNode is in safe mode until it has heard of its blocks.
    while (fs.setSafeMode(SafeModeAction.SAFEMODE_GET, true)) Thread.sleep(POLL_MS);
    create(fs, "/tmp", UserGroupInformation.getLoginUser().getShortUserName(), 01777);
    create(fs, "/hbase", users.get(0), 0755);
    for (String user : users) create(fs, "/user/" + user, user, 0755);
  }

  private static void create(FileSystem fs, String dir, String owner, int mode) throws IOException {
    FileSystem.mkdirs(fs, new Path(dir), new FsPermission((short) mode));
    fs.setOwner(new Path(dir), owner, owner);
  }

  private void activate(String wanted) throws IOException {
    for (String id : nameNodes()) {
      try {
        if (!id.equals(wanted)) nameNode(id).transitionToStandby(BY_USER);
      } catch (java.net.ConnectException dead) {
        // It writes nothing more.
      }
    }
    nameNode(wanted).transitionToActive(BY_USER);
  }

  private String[] nameNodes() {
    return conf.getTrimmedStrings("dfs.ha.namenodes." + conf.get("dfs.nameservices"));
  }

  private HAServiceProtocol nameNode(String id) throws IOException {
    Configuration secured = DFSHAAdmin.addSecurityConfiguration(conf);
    return new NNHAServiceTarget(secured, conf.get("dfs.nameservices"), id).getProxy(secured, TIMEOUT_MS);
  }

  /** Lets the user create, load and read tables in the default namespace. */
  private void grant(String user) throws Exception {
    Permission rights =
        Permission.newBuilder("default").withActions(Permission.Action.READ, Permission.Action.CREATE).build();
    long deadline = System.currentTimeMillis() + TIMEOUT_MS;
    try (Connection connection = ConnectionFactory.createConnection(conf)) {
      for (; ; ) {
        try {
          connection.getAdmin().grant(new UserPermission(user, rights), false);
          return;
        } catch (IOException failure) {
          // The Master creates the table of permissions after it has started.
          if (System.currentTimeMillis() > deadline) throw failure;
          Thread.sleep(POLL_MS);
        }
      }
    }
  }
}
