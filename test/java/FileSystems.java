import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.PrivilegedExceptionAction;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.security.authentication.util.KerberosUtil;

/** File systems that act as a chosen user. */
final class FileSystems {
  static final String SUPERUSER = "hdfs";

  private final Configuration conf;
  /** Hadoop caches a file system for each user object, not for each name. */
  private final Map<String, UserGroupInformation> users = new ConcurrentHashMap<>();

  FileSystems(Configuration conf) {
    this.conf = conf;
    if (UserGroupInformation.isSecurityEnabled()) {
      UserGroupInformation.setLoginUser(userNamed(System.getProperty("user.name")));
    }
  }

  /** A secure sandbox keeps each user's keytab beside its site files. */
  UserGroupInformation userNamed(String user) {
    return users.computeIfAbsent(user, name -> {
      if (!UserGroupInformation.isSecurityEnabled()) return UserGroupInformation.createRemoteUser(name);
      try {
        String keytab = conf.getResource(name + ".keytab").getPath();
        String principal = KerberosUtil.getPrincipalNames(keytab, Pattern.compile(".*"))[0];
        return UserGroupInformation.loginUserFromKeytabAndReturnUGI(principal, keytab);
      } catch (IOException failure) {
        throw new UncheckedIOException(failure);
      }
    });
  }

  /** A null user means this process's own. */
  FileSystem of(Path path, String user) throws IOException, InterruptedException {
    UserGroupInformation actor = user == null ? UserGroupInformation.getLoginUser() : userNamed(user);
    FileSystem fs = actor.doAs((PrivilegedExceptionAction<FileSystem>) () -> path.getFileSystem(conf));
    // The raw one leaves no .crc file beside each local file.
    return fs instanceof LocalFileSystem local ? local.getRaw() : fs;
  }
}
