#include <linux/falloc.h>
#include <sqlite3.h>
#include <sys/syscall.h>
#include <unistd.h>

/// Swift cannot call sqlite3_db_config, which is variadic.
static inline void blerig_checkpoint_on_close(sqlite3 *database, int wanted) {
  sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !wanted, (int *)0);
}

/// Gives a file disk blocks without making it longer. Swift cannot see fallocate, a GNU extension.
static inline int blerig_reserve_blocks(int descriptor, long bytes) {
  return (int)syscall(SYS_fallocate, descriptor, FALLOC_FL_KEEP_SIZE, 0L, bytes);
}
